import pytest

from tests.rules.support import page, summary
from tests.support.dsl import call, echo, node, post, tool, workflow
from tools.models import ToolDef, ToolOverride

ARGS = "nodes[0].config.args"
LEAD = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}


def custom(tenant, key, schema, risk="READ_ONLY"):
    row = ToolDef(tenant=tenant, tool_key=key, risk_level=risk, params_schema=schema, interface_code="crm")
    row.save()
    return row


def test_arguments_must_be_an_object_or_one_template(errors):
    def given(args):
        return errors(node("a", "tool", toolId="echo", args=args))

    assert given([1]) == given("text") == given(None) == given('{"text": {{x}}}') == [f"V21 {ARGS}"]
    assert given("{{x}}") == []
    undo = {"compensate_ref": "echo", "before_image": []}
    assert errors(echo("a", compensation=undo)) == ["V21 nodes[0].compensation.before_image"]


def test_each_bad_argument_is_one_finding_at_its_place_for_reads_writes_and_undos(errors, worded, make_form):
    make_form()
    assert errors(page("a", pageSize=1001, sortField="{{x}}", conditions=[{"operator": "{{x}}"}])) == [
        f"V21 {ARGS}.conditions[0].field",
        f"V21 {ARGS}.pageSize",
    ]
    assert errors(tool("a", "http_request", {"url": "{{x}}", "method": "SEND"})) == [f"V21 {ARGS}.method"]
    assert errors(tool("a", "http_request", {"url": "{{x}}", "method": "{{x}}"})) == []
    undo = {"compensate_ref": "send_email", "before_image": {"to": "{{a}}", "subject": "Undone"}}
    assert errors(echo("a", compensation=undo)) == ["V21 nodes[0].compensation.before_image.body"]
    assert worded(page("a", pagesize=5)).startswith("a calls “Find rows”, and “pagesize” is not valid.")
    assert "Did you mean pageSize" in worded(page("a", pagesize=5))


def test_an_interfaces_schema_holds_directly_and_through_a_custom_tool(runs, errors, tenant, register):
    register("crm", "GET /leads", params_schema=LEAD)
    custom(tenant, "strict", {"properties": {"size": {"maximum": 9}}})
    custom(tenant, "preset", {"properties": {"size": {"default": 1}}}, "HIGH")

    for name in "data_interface_query", "data_interface_invoke":
        assert errors(tool("a", name, {"code": "crm"})) == [f"V21 {ARGS}.params.size"]
        assert errors(tool("a", name, {"code": "crm", "params": {"size": "9"}})) == [
            f"V21 {ARGS}.params.size"
        ]
        assert errors(tool("a", name, {"code": "crm", "params": {"size": "{{x}}"}})) == []
        assert errors(tool("a", name, {"code": "crm", "params": "{{x}}"})) == []
    assert errors(tool("a", "strict", {"size": 10})) == errors(tool("a", "strict")) == [f"V21 {ARGS}.size"]
    assert errors(tool("a", "strict", {"size": "{{x}}"})) == errors(tool("a", "preset")) == []
    report = runs.validate(workflow(tool("a", "data_interface_query", {"code": "crn"})))
    assert (summary(report), report["warnings"][0]["fix"]) == (["V21 W a"], "Did you mean crm?")


def test_arguments_that_only_the_dry_run_finds_wrong_are_still_reported(errors, make_form):
    row = tool("row", "form_data_create", {"code": make_form(), "data": {"sku": "A"}})
    mail = tool("mail", "send_email", {"to": "buyer@example.com", "subject": "{{row.id}}", "body": ""})

    assert errors(row, mail) == ["V4 nodes[1].config.args"]


def test_tools_and_their_arguments_are_checked_inside_sub_workflows(
    runs, errors, worded, tenant, make_form, register
):
    make_form()
    register("crm", "GET /leads")
    gone = custom(tenant, "lookup", {})
    runs.publish(workflow(tool("find", "lookup"), page("list", pageSize="{{n}}"), id="inner", inputs="n"))
    runs.publish(workflow(tool("add", "note_add", {"text": ""}), id="writer"))
    runs.publish(workflow(call("down", "inner", inputMap={"n": "{{n}}"}), id="outer", inputs="n"))
    go, at_the_caller = call("go", "outer", inputMap={"n": 1}), "nodes[0].config.workflowId"

    assert errors(go, call("again", "writer")) == []
    assert errors(call("go", "outer", inputMap={"n": "one"})) == [f"V21 {at_the_caller}"]
    ToolOverride(tenant=tenant, tool_name="note_add", changes={"enabled": False}).save()
    assert errors(call("go", "writer"), call("again", "writer")) == [f"V2 {at_the_caller}"]
    gone.delete()
    assert errors(go) == [f"V1 {at_the_caller}"]
    assert worded(go).startswith("find (in inner, which go runs) uses lookup")


def test_a_json_body_that_is_text_and_spells_an_object_or_a_list_gets_a_warning(runs):
    def warnings(step):
        report = runs.validate(workflow(step, inputs="o"))
        return [each for each in report["warnings"] if each["rule"] == "V21"]

    def of_body(body):
        return warnings(post("send", "https://shop.example/", body))

    for text, kind in ('{"id": "{{$.o.id}}"}', "Object"), (' {"id": {{$.o.id}}}', "Object"), ("[1]", "List"):
        [warning] = of_body(text)
        assert warning["path"] == f"{ARGS}.json"
        assert "“JSON body”" in warning["message"] and f"“Take it as: {kind}”" in warning["fix"]
    for body in {"id": "{{$.o.id}}"}, "{{$.o}}", "[urgent] {{$.o.id}}", "7", "[" * 5000:
        assert of_body(body) == []
    args = {"method": "POST", "url": "https://shop.example/", "json": "{}"}
    [warning] = warnings(echo("a", compensation={"compensate_ref": "http_request", "before_image": args}))
    assert warning["path"] == "nodes[0].compensation.before_image.json"


@pytest.mark.parametrize("name", ["Read `pageSize` rows", "Mia`s rows"])
def test_a_nodes_name_stays_as_its_author_wrote_it(worded, make_form, name):
    make_form()
    assert worded(page("a", pageSize=0) | {"name": name}).startswith(f"“{name}” calls “Find rows”, and “")
