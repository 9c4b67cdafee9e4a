import pytest
from django.core.exceptions import ImproperlyConfigured

from agent_platform.errors import PlatformError
from tools import diagnosis
from tools.diagnosis import Fault, diagnoser


@pytest.fixture
def printers():
    @diagnoser("printer")
    def diagnose_printer(identity, target):
        if target == "lobby":
            yield Fault(cause=f"{identity.username} has used all the paper.", fix="Add some.")

    yield diagnose_printer
    del diagnosis._diagnosers["printer"]


def test_an_app_explains_its_own_things(printers, use):
    assert use("diagnose_not_working", targetType=" Printer", target="lobby ") == {
        "list": [{"cause": "owner has used all the paper.", "fix": "Add some."}],
        "total": 1,
    }
    assert use("diagnose_not_working", targetType="printer", target="attic") == {"list": [], "total": 0}
    with pytest.raises(PlatformError, match="Did you mean printer"):
        use("diagnose_not_working", targetType="printr", target="lobby")
    with pytest.raises(ImproperlyConfigured, match="diagnoses printer too"):
        diagnoser("printer")(printers)
