from time import monotonic

import pytest

from tests.interfaces.conftest import refusal, register, staff
from tools import registry
from tools.gateway import Gateway

__all__ = ["refusal", "register", "staff"]


@pytest.fixture
def scratch_registry():
    """Forgets the tools that the test declares."""
    before = set(registry.TOOLS)
    yield
    for name in set(registry.TOOLS) - before:
        del registry._tools[name]


@pytest.fixture
def run(owner):
    gateway = Gateway(owner.pk, owner.tenant_id)

    def call(name, seconds=30, **args):
        gateway.identity()
        return gateway.call(name, args, idempotency_key="step-1", deadline=monotonic() + seconds)

    return call
