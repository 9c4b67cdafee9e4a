import pytest


@pytest.fixture
def found(runs):
    """`found(dsl, "V11")` gives the severity and the node of each finding of that rule."""

    def find(dsl, rule):
        report = runs.validate(dsl)
        findings = report["errors"] + report["warnings"]
        assert [each for each in findings if each["rule"] == "V0" != rule] == []
        return [(each["severity"][0], each["nodeId"]) for each in findings if each["rule"] == rule]

    return find
