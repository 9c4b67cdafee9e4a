import pytest

from tests.interfaces.conftest import register
from tests.support.dsl import workflow
from tools.records.models import Menu

__all__ = ["register"]


@pytest.fixture
def found(runs):
    """`found(dsl, "V11")` gives the severity and the node of each finding of that rule."""

    def find(dsl, rule):
        report = runs.validate(dsl)
        findings = report["errors"] + report["warnings"]
        assert [each for each in findings if each["rule"] == "V0" != rule] == []
        return [(each["severity"][0], each["nodeId"]) for each in findings if each["rule"] == rule]

    return find


@pytest.fixture
def errors(runs):
    """`errors(*nodes)` gives the rule and the path of each error in a workflow with the input `x`."""

    def find(*nodes, **keys):
        report = runs.validate(workflow(*nodes, **{"inputs": "x", **keys}))
        return [f"{each['rule']} {each['path']}" for each in report["errors"]]

    return find


@pytest.fixture
def worded(runs):
    """The same for a workflow with one error: its message and its fix."""

    def find(*nodes):
        [error] = runs.validate(workflow(*nodes, inputs="x"))["errors"]
        return f"{error['message']} {error['fix']}"

    return find


@pytest.fixture
def sales_menu(tenant):
    Menu(tenant=tenant, name="Sales").save()
