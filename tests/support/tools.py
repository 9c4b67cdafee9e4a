from time import monotonic
from uuid import uuid4

import pytest

from tools.gateway import Gateway


@pytest.fixture
def use(owner):
    """`use("tool", **args)` calls a tool through the gateway, as the owner or as `user`."""

    def call(tool, /, *, user=owner, **args):
        gateway = Gateway(user.pk, user.tenant_id)
        return gateway.call(tool, args, idempotency_key=uuid4().hex, deadline=monotonic() + 30)

    return call
