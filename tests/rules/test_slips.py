"""Slips that a run would pass over in silence, or that would fail every run."""

from tests.rules.support import NIGHTLY, summary
from tests.support.dsl import call, each, echo, gate, node, script, when, workflow

CHAT = {"type": "chat", "config": {"agentId": "platform_assistant", "outputVar": "a"}}


def test_a_misspelt_case_does_not_send_its_route_past_a_gate_by_the_default(runs):
    def routed(**edge):
        dsl = workflow(when("size", "x", yes="ask", no="pay"), gate("ask"), echo("pay"), inputs="x")
        dsl["edges"][-1] |= edge
        return runs.validate(dsl)

    misspelt = routed(cases={"Yes": "ask"}, default="pay")
    assert (summary(misspelt), misspelt["errors"][0]["fix"]) == (["V33 E size"], "Did you mean yes?")
    assert summary(routed(cases={"yes": "ask"}, default="pay")) == []
    assert summary(routed(cases={"yes": "ask", "no": "pay", "maybe": "pay"})) == ["V33 W size"]


def test_an_expression_over_a_variable_is_not_sent_on_as_text(errors):
    assert errors(echo("a", ["{{x}}", "Total: {{ x.total | round }}"])) == ["V0 nodes[0].config.args.text[1]"]
    assert errors(each("loop", [echo("a", "{{item + 1}}")], itemsVar="x")) == ["V0 nodes[1].config.args.text"]
    assert errors(echo("a", "{{#each rows}} {{other | round}}"), script("b", "if (1) {{x = 1}}")) == []


def test_a_loop_has_no_item_yet_when_it_reads_its_list(errors):
    assert errors(each("loop", [echo("a")], itemsVar="item")) == ["V0 nodes[0].config.itemsVar"]
    assert errors(each("outer", [each("loop", [echo("a")], itemsVar="item")], itemsVar="x")) == []


def test_a_trigger_must_give_what_the_variables_demand(runs):
    def declaring(trigger, **variable):
        return summary(runs.validate(workflow(echo("a"), variables=[variable], trigger=trigger)))

    assert declaring(NIGHTLY, key="order", required=True) == ["V28 W None"]
    assert declaring(NIGHTLY, key="order", required=True, default=1) == []
    assert declaring(NIGHTLY, key="input", required=True, type="object") == []
    assert declaring(NIGHTLY, key="input", type="string") == ["V28 W None"]
    assert declaring(CHAT, key="input", type="string") == []
    assert declaring(CHAT, key="input", type="object") == ["V28 W None"]


def test_an_input_map_must_fit_its_sub_workflow(runs):
    variables = [{"key": "n", "type": "number", "required": True}, {"key": "limit", "default": 5}]
    runs.publish(workflow(script("a", "return state.extra"), id="child", variables=variables))

    def mapping(**given):
        return summary(runs.validate(workflow(call("sub", "child", inputMap=given), inputs="x")))

    assert [mapping(n=value) for value in ("5", "{{x}} ", None)] == [["V10 E sub"]] * 3
    assert mapping(n="{{x}}", limit=None, extra=1) == []
    assert mapping(n=5, limt=1) == ["V40 W sub"]


def test_a_missing_knowledge_base_is_found_inside_a_sub_workflow(runs, found):
    runs.publish(workflow(node("a", "knowledge_retrieval", knowledgeBaseId="gone", query="q"), id="child"))
    assert found(workflow(call("sub", "child")), "V8") == [("W", "sub")]
