import logging
import os
import signal

import pytest

from agent_platform import threads
from agent_platform.db import outages, row_locks
from agent_platform.tenancy.models import AgentConfig, Tenant, User

pytest_plugins = [
    "tests.support.database",
    "tests.support.clients",
    "tests.support.servers",
    "tests.support.provider",
    "tests.support.worker",
    "tests.support.runs",
    "tests.support.tools",
    "tests.support.records",
    "tests.support.browser",
]


@pytest.fixture(autouse=True)
def thread_failures():
    """Fails a test in which a thread crashed, as pytest would if our threads didn't log that instead."""
    handler, records = logging.Handler(), []
    handler.emit = records.append
    threads.logger.addHandler(handler)
    yield records
    threads.logger.removeHandler(handler)
    assert not records, "\n".join(map(handler.format, records))


@pytest.fixture
def ctrl_c():
    """A function that presses it. A suite that is started in the background inherits SIGINT as ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, inherited)


def _tenant(code):
    tenant = Tenant.objects.create(code=code, name=code.title())
    AgentConfig(tenant=tenant).save()
    return tenant


@pytest.fixture
def tenant(transactional_db):
    """Real commits, because the engine's threads and promises rest on them."""
    return _tenant("acme")


@pytest.fixture
def owner(tenant):
    """The tenant's administrator."""
    return User.objects.create_user("owner", tenant=tenant, is_tenant_admin=True, is_staff=True)


@pytest.fixture
def teammate(tenant):
    """A member of the same tenant, with no permissions."""
    return User.objects.create_user("teammate", tenant=tenant)


@pytest.fixture
def outsider(transactional_db):
    """The administrator of another tenant."""
    return User.objects.create_user("outsider", tenant=_tenant("other"), is_tenant_admin=True, is_staff=True)


@pytest.fixture(autouse=True)
def _no_earlier_trouble(monkeypatch):
    """Forget the outages and locks that earlier tests have met, which would make a claim hold back."""
    monkeypatch.setattr(outages, "_refused_at", float("-inf"))
    monkeypatch.setattr(outages, "_full_at", float("-inf"))
    row_locks._hold_ups.clear()
