"""What the validator and the manifest say of the nodes that ask a model."""

from tests.ai.conftest import TWICE, agent
from tests.ai.test_output_schema import TICKET, ask
from tests.support.dsl import call, each, echo, gate, node, note, tool, workflow
from tools.models import ToolDef


def test_a_loop_may_name_only_tools_that_are_declared_read_only(runs, found, override, lookup):
    override("note_add", riskLevel="READ_ONLY")
    override("echo", riskLevel="HIGH")
    assert runs.validate(workflow(agent(tools=["echo", "lookup"])))["errors"] == []

    [finding] = runs.validate(workflow(each("all", [agent(tools=["echo", "note_add"])], times=1)))["errors"]
    assert (finding["rule"], finding["nodeId"], finding["path"]) == ("V3", "look", "nodes[1].config.tools[1]")

    runs.publish(workflow(agent(tools=["lookup"]), id="child"))
    ToolDef.rows.across_tenants().update(risk_level="LOW")  # The API refuses this while it is in use.
    assert found(workflow(call("inner", "child")), "V3") == [("E", "inner")]


def test_a_loop_s_tools_must_exist_and_be_switched_on(runs, override):
    override("http_get", enabled=False)
    errors = runs.validate(workflow(agent(tools=["echo", "ecko", "http_get"])))["errors"]
    assert [(each["rule"], each["path"]) for each in errors] == [
        ("V1", "nodes[0].config.tools[1]"),
        ("V2", "nodes[0].config.tools[2]"),
    ]
    assert "echo" in errors[0]["fix"]


def test_a_model_that_is_not_available_is_a_warning_on_each_kind_of_node(runs, found, model, embedding_model):
    def asking(**keys):
        sort = node("sort", "condition.llm", prompt="Done?", choices=["yes"], cases={"yes": "END"}, **keys)
        return workflow(ask(**keys), agent(**keys), sort, inputs="which")

    warned = [("W", "ask"), ("W", "look"), ("W", "sort")]
    for available in None, "scripted", model.pk, "{{which}}":
        assert found(asking(modelId=available), "V8") == []
    assert found(asking(modelId="vectors"), "V8") == found(asking(modelId="scripted1"), "V8") == warned
    assert "Did you mean scripted?" in runs.validate(asking(modelId="scripted1"))["warnings"][0]["message"]

    model.enabled = False
    model.save()
    for wanted in None, "scripted", "{{which}}":
        assert found(asking(modelId=wanted), "V8") == warned


def test_a_key_that_a_closed_output_schema_lacks_is_an_error(found):
    def reading(path, schema=TICKET):
        return found(workflow(ask(schema), echo("use", "{{ticket." + path + "}}")), "V35")

    assert reading("urgnt") == reading("tags.first") == [("E", "use")]
    assert reading("urgent") == reading("tags[0]") == []
    assert reading("urgnt", {**TICKET, "additionalProperties": True}) == reading("urgnt", None) == []


def test_retry_and_a_timeout_are_no_idle_keys_on_a_loop(found):
    keys = {"retry": TWICE, "timeoutSeconds": 5}
    assert found(workflow(each("all", [agent(**keys)], times=1, **keys)), "V40") == [("W", "all")] * 2


def test_in_the_manifest_a_loop_only_reads_and_its_answer_is_text_from_outside(runs, partner):
    page = tool("page", "http_get", {"url": partner.url})
    look = agent(goal="Check {{page}}", systemPrompt="Mind {{page.status}}", tools=["echo", "form_list"])
    manifest = runs.manifest(workflow(page, look, note("keep", "{{answer}}")))

    assert (manifest["unresolved"], manifest["degraded"]) == ([], False)
    assert [change["nodeId"] for change in manifest["changes"]] == ["keep"]
    assert manifest["stats"]["readOnlyTools"] == 3
    keys = "sourceKind", "sourceVar", "sinkKind", "sinkNodeId", "sinkArg"
    assert [tuple(flow[key] for key in keys) for flow in manifest["untrustedInputs"]] == [
        ("TOOL_RESULT", "page", "LLM_PROMPT", "look", "goal"),
        ("TOOL_RESULT", "page", "LLM_PROMPT", "look", "systemPrompt"),
        ("TOOL_RESULT", "answer", "TOOL_ARG", "keep", "text"),
    ]

    at_gate = runs.run(workflow(gate("ask"), agent(), note("keep", "{{answer}}"))).wait_at()["manifest"]
    assert (at_gate["unresolved"], at_gate["stats"]["readOnlyTools"]) == ([], 1)


def test_the_plan_hash_covers_a_loop_s_custom_tools(runs, lookup):
    def plan_hash():
        return runs.manifest(workflow(agent(tools=["lookup"])))["planHash"]

    first = plan_hash()
    lookup(description="Finds prospects.")
    assert plan_hash() == first
    lookup(riskLevel="LOW")
    assert plan_hash() != first
