import pytest

from agent_platform.errors import PlatformError
from tests.support.mail import mailbox
from tests.tenancy.conftest import staff
from tools.interfaces.models import DataInterface

__all__ = ["mailbox", "staff"]


@pytest.fixture
def register(tenant, partner):
    """`register("crm", "POST /leads/{{id}}")` adds an interface to the partner. A GET is read-only."""

    def add(code, route, **fields):
        method, path = route.split(" ")
        fields = {"tenant": tenant, "read_only": method == "GET", **fields}
        interface = DataInterface(code=code, method=method, url=partner.url + path, **fields)
        interface.save()
        return interface

    return add


@pytest.fixture
def refusal(use):
    """The error of a call that `use` cannot make."""

    def refused(tool, /, **args):
        with pytest.raises(PlatformError) as caught:
            use(tool, **args)
        return caught.value

    return refused
