"""Values that cannot be ordered, wherever a condition stands."""

from tests.support.dsl import each, echo, script, when, workflow
from tests.triggers.support import hook


def choosing(var, op, value, **keys):
    return workflow(when("pick", var, op, value, yes="a", no="END"), echo("a"), **keys)


def test_a_warning_finds_an_ordering_that_always_fails(runs):
    def warned(dsl):
        report = runs.validate(dsl)
        assert report["errors"] == []
        return [each["path"] for each in report["warnings"] if each["rule"] == "V41"]

    def testing(op, value, declared=None):
        return warned(choosing("x", op, value, variables=[{"key": "x", "type": declared}]))

    place = ["nodes[0].config.branches[0].conditions[0].value"]
    assert testing("gt", None) == testing("lt", "1,000") == testing("between", [1, "2027-01-01"]) == place
    assert testing("gt", "N/A", "number") == testing("gt", "{{x}}", "array") == place
    assert testing("gt", "500", "number") == testing("gt", 5, "string") == testing("eq", None) == []
    assert testing("between", ["2027-01-01", "{{x}}"]) == testing("between", "{{x}}") == []
    assert warned(hook(filter=[{"var": "input.n", "op": "ge", "value": True}])) == [
        "trigger.config.filter[0].value"
    ]


def test_a_rule_and_an_until_fail_their_step_on_unlike_values(runs):
    over = {"var": "total", "op": "gt", "value": "500"}
    loop = each("loop", [script("total", "return 'N/A'")], times=2, until=[over])
    rule = choosing(**over, inputs="total")

    for run in runs.run(rule, total="N/A"), runs.run(workflow(loop)):
        assert run.status == "FAILED"
        assert '$.total is "N/A", which gt cannot compare with "500". Both must be' in run.errorMsg
