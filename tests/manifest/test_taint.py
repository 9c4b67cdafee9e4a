from tests.support.dsl import call, each, echo, event, gate, node, note, script, workflow

HOOK = {"type": "webhook", "config": {"path": "in", "authType": "token", "secret": "a long enough secret"}}


def flows(runs, dsl):
    return [
        (
            each["sourceKind"],
            each["sourceVar"],
            each["sinkKind"],
            each["sinkPath"],
            each["sinkArg"],
            each["via"],
        )
        for each in runs.manifest(dsl)["untrustedInputs"]
    ]


def warned(runs, dsl):
    return [
        (each["rule"], each["nodeId"])
        for each in runs.validate(dsl)["warnings"]
        if each["rule"] in ("V16", "V17")
    ]


def test_outside_data_is_followed_through_scripts_models_loops_and_sub_workflows(runs):
    runs.publish(workflow(note("write", {"a": "{{$.given}}"}), id="child", inputs="given"))
    dsl = workflow(
        script("clean", "return state.input.text"),
        node("think", "llm", prompt="List: {{$.clean}}", outputVar="list"),
        each("loop", [call("sub", "child", inputMap={"given": "{{$.item}}"})], itemsVar="list"),
        trigger=HOOK,
    )
    assert [flow[2:] for flow in flows(runs, dsl)] == [
        ("SCRIPT_SANDBOX", "clean", "code", []),
        ("LLM_PROMPT", "think", "prompt", ["clean"]),
        ("LOOP_ITEMS", "loop", "itemsVar", ["clean", "think"]),
        ("SUB_WORKFLOW_INPUT", "loop[*]/sub", "given", ["clean", "think", "loop"]),
        ("TOOL_ARG", "loop[*]/sub/write", "text.a", ["clean", "think", "loop", "loop[*]/sub"]),
    ]
    assert {flow[:2] for flow in flows(runs, dsl)} == {("TRIGGER_WEBHOOK", "input")}
    assert warned(runs, dsl) == [("V16", "sub")]


def test_it_comes_round_a_loop_and_through_a_script_that_takes_the_whole_state(runs):
    body = [note("write", "{{$.b?}}"), script("b", "return state.a"), echo("a")]
    assert ("TOOL_RESULT", "a", "TOOL_ARG", "loop[*]/write", "text", ["loop[*]/b"]) in flows(
        runs, workflow(each("loop", body, times=3))
    )
    dsl = workflow(
        event("news", "key"), script("all", "return JSON.stringify(state)"), note("write", "{{$.all}}")
    )
    assert flows(runs, dsl)[-1] == ("EVENT", "news", "TOOL_ARG", "write", "text", ["all"])


def test_it_is_followed_into_an_undos_arguments_and_its_idempotency_key(runs):
    undo = {"compensate_ref": "note_add", "before_image": {"text": "{{a}}"}, "idempotency_key": "{{input}}"}
    dsl = workflow(event("a", "key"), note("write", compensation=undo), trigger=HOOK)
    assert flows(runs, dsl) == [
        ("EVENT", "a", "TOOL_ARG", "write#undo", "text", []),
        ("TRIGGER_WEBHOOK", "input", "TOOL_ARG", "write#undo", "", []),
    ]


def test_a_forms_row_is_outside_data_under_the_name_that_its_trigger_gives_it(runs):
    trigger = {"type": "form_event", "config": {"formCode": "a", "eventType": "create", "inputVar": "row"}}
    dsl = workflow(note("write", "{{$.row.data.sku}}"), trigger=trigger)
    assert flows(runs, dsl) == [("TRIGGER_FORM_EVENT", "row", "TOOL_ARG", "write", "text", [])]


def test_a_variable_that_was_replaced_or_a_gates_answer_carries_nothing(runs):
    nodes = echo("x"), gate("ask", message="{{$.x}}"), script("fresh", "return 1", "x")
    dsl = workflow(*nodes, note("write", "{{$.x}} {{$.hitl_approved}}"))
    assert flows(runs, dsl) == [("TOOL_RESULT", "x", "APPROVAL_TEXT", "ask", "message", [])]
    assert warned(runs, dsl) == [("V17", "ask")]


def test_only_a_write_in_an_unattended_run_is_warned_of_and_acknowledging_keeps_the_fact(runs):
    assert warned(runs, workflow(echo("x"), note("write", "{{$.x}}"))) == []
    assert (
        warned(runs, workflow(echo("read", "{{$.input}}"), gate("ask", assignees=["owner"]), trigger=HOOK))
        == []
    )
    accepted = workflow(note("write", "{{$.input}}", acknowledge=["V16"]), trigger=HOOK)
    assert (warned(runs, accepted), len(flows(runs, accepted))) == ([], 1)
