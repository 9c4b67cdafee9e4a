import pytest
from django.conf import settings
from django.core.cache import cache

from agent_platform.tenancy.models import User
from tests.support.runs import Runs
from workflows.signals import trigger_skipped


@pytest.fixture(autouse=True)
def _fresh_limits():
    """On Redis `clear` would flush a database that others share."""
    if settings.REDIS_URL:
        cache.delete_pattern("webhook:*", itersize=10_000)
    else:
        cache.clear()


@pytest.fixture
def publisher(tenant):
    granted = ["agent:workflow:create", "agent:workflow:publish", "agent:workflow:query"]
    return User.objects.create_user("publisher", tenant=tenant, permissions=granted)


@pytest.fixture
def theirs(api, publisher):
    """`runs`, as the publisher."""
    return Runs(api(publisher))


@pytest.fixture
def skips():
    """The reason of each skip that other apps are told of."""
    reasons = []

    def note(reason, **_signal):
        reasons.append(reason)

    trigger_skipped.connect(note)
    yield reasons
    trigger_skipped.disconnect(note)
