from tests.support.dsl import boom, each, echo, parallel, script, when, workflow


def check(var, op="is_true", *value):
    return when("check", var, op, *value, yes="END", no="END")


MAYBE = when("pick", "flag", yes="x", no="after"), echo("x"), echo("after")


def test_a_condition_needs_something_before_it_to_supply_its_variable(runs, found):
    [error] = runs.validate(workflow(echo("total"), check("totl")))["errors"]
    assert (error["rule"], error["path"]) == ("V24", "nodes[1].config.branches[0].conditions[0].var")
    assert "Did you mean total?" in error["fix"]
    assert found(workflow(when("check", "x", yes="x", no="x"), echo("x")), "V24") == [("E", "check")]
    assert found(workflow(parallel("both", [echo("x")], [check("x")])), "V24") == [("E", "check")]
    assert found(workflow(check("x"), inputs="x"), "V24") == []
    body = [when("check", "x", yes="END", no="x"), echo("x")]
    assert found(workflow(each("loop", body, times=2)), "V24") == []
    assert found(workflow(each("loop", body, times=2, concurrency=2)), "V24") == [("E", "check")]


def test_an_exists_test_must_be_able_to_go_both_ways(found):
    assert found(workflow(echo("x"), check("x", "exists")), "V32") == [("E", "check")]
    assert found(workflow(check("x", "not_exists"), variables=[{"key": "x", "default": 1}]), "V32") == [
        ("E", "check")
    ]
    assert found(workflow(echo("x"), check("x.inside", "exists")), "V32") == []
    assert found(workflow(*MAYBE, check("x", "exists"), inputs="flag"), "V32") == []
    assert found(workflow(check("x", "exists"), inputs="x"), "V32") == []


def test_two_branches_may_not_replace_a_variable_that_is_read_afterwards(found):
    both, reader = parallel("both", [echo("a", out="x")], [echo("b", out="x")]), echo("c", "{{$.x}}")
    assert found(workflow(both, reader), "V37") == [("E", "both")]
    assert found(workflow(each("loop", [echo("c", "{{$.x?}}"), both], times=2)), "V37") == [("E", "both")]
    assert found(workflow(both), "V37") == []
    assert found(workflow(both, script("anew", "return 1", "x"), reader), "V37") == []
    assert found(workflow(both, reader, variables=[{"key": "x", "merge": "append"}]), "V37") == []


def test_a_variable_that_is_unset_on_some_path_is_a_warning(found):
    reader = echo("reader", "{{$.x}}")
    assert found(workflow(*MAYBE, reader, inputs="flag"), "V39") == [("W", "reader")]
    assert found(workflow(boom("x", on_error="reader"), reader), "V39") == [("W", "reader")]
    assert found(workflow(each("loop", [echo("x")], itemsVar="list"), reader, inputs="list"), "V39") == [
        ("W", "reader")
    ]
    assert found(workflow(each("loop", [echo("x")], times=3), reader), "V39") == []
    assert found(workflow(*MAYBE, echo("reader", "{{$.x?}}"), inputs="flag"), "V39") == []
    assert found(workflow(*MAYBE, reader, inputs="flag", variables=[{"key": "x", "default": 0}]), "V39") == []
