from tests.approvals.conftest import approval
from tests.support.dsl import call, echo, gate, script, tool, workflow
from tests.support.runs import DEFINITIONS
from workflows import demo

HOOK = {"type": "webhook", "config": {"path": "in", "authType": "token", "secret": "a long enough secret"}}


def copy(runs, definition_id, code="twin", **more):
    return runs.client.post(DEFINITIONS + "copy", {"id": definition_id, "newCode": code, **more})


def renamings(copied):
    return [(each["kind"], each["from"], each["to"]) for each in copied["rewritten"]]


def test_a_copy_runs_beside_its_original_with_its_own_table_form_and_process(runs, use):
    people = {"managers": ["owner"], "finance": ["owner"]}
    original = runs.run(demo.examples()[demo.SET_UP], **people)
    copied = copy(runs, original.workflowDefId, newName="Twin").ok()
    assert (copied["code"], copied["name"], copied["status"], copied["dsl"]["id"]) == (
        "twin",
        "Twin",
        "DRAFT",
        "twin",
    )
    assert renamings(copied) == [
        ("table", "biz_purchases", "biz_purchases_twin"),
        ("form", "purchases", "purchases_twin"),
        ("process", "purchase", "purchase_twin"),
    ]
    runs.client.post(DEFINITIONS + "publish", id=copied["id"]).ok()
    assert runs.run("twin", **people).status == "SUCCEEDED"
    assert use("form_get", code="purchases_twin")["mainTable"] == "biz_purchases_twin"
    assert use("process_get_simple", key="purchase")["version"] == 1


def test_names_are_rewritten_where_they_name_things_and_what_is_only_used_stays(runs, make_table):
    make_table("biz_a_twin")
    undo = {"compensate_ref": "datamodel_structure", "before_image": {"tableName": "BIZ_A"}}
    nodes = [
        tool(
            "make",
            "datamodel_create",
            {"model": {"tableName": "biz_a", "tableComment": "biz_a"}},
            compensation=undo,
        ),
        tool("adopt", "datamodel_import", {"tableNames": ["biz_b", "biz_a"]}),
        tool("deploy", "process_create_and_deploy", {"key": "purchase", "formDesignCode": "shared"}),
        approval(),
        tool("late", "form_save_draft", {"code": "{{$.x}}"}),
        script("js", "return 'biz_a'"),
        call("sub", "child"),
    ]
    copied = copy(runs, runs.draft(workflow(*nodes))).ok()
    make, adopt, deploy, ask, *_rest = copied["dsl"]["nodes"]
    assert make["config"]["args"]["model"] == {"tableName": "biz_a_twin_2", "tableComment": "biz_a"}
    assert make["compensation"]["before_image"] == {"tableName": "biz_a_twin_2"}
    assert adopt["config"]["args"]["tableNames"] == ["biz_b", "biz_a_twin_2"]
    assert deploy["config"]["args"] == {"key": "purchase_twin", "formDesignCode": "shared"}
    assert ask["config"]["bpmProcessDefKey"] == "purchase_twin"
    assert [
        word in text for word, text in zip(["{{$.x}}", "js", "child"], copied["warnings"], strict=True)
    ] == [True] * 3


def test_a_webhook_gets_a_path_of_its_own_unless_asked_not_to(runs):
    original = runs.publish(workflow(gate("ask", assignees=["owner"]), trigger=HOOK))
    copied = copy(runs, original, "t" * 63).ok()
    assert len(copied["dsl"]["trigger"]["config"]["path"]) == 63
    runs.client.post(DEFINITIONS + "publish", id=copied["id"]).ok()
    plain = copy(runs, original, rewriteConflicts=False).ok()
    assert (plain["rewritten"], plain["dsl"]["trigger"]["config"]["path"]) == ([], "in")


def test_a_copy_needs_a_new_valid_code_and_an_original_of_ones_own(runs, api, outsider):
    original = runs.draft(workflow(echo("a")))
    assert (copy(runs, original, "job").status, copy(runs, original, "Not a code").status) == (409, 400)
    assert api(outsider).post(DEFINITIONS + "copy", {"id": original, "newCode": "mine"}).status == 404
    assert (
        copy(runs, runs.draft({"id": "half", "nodes": [7, {"id": "a", "type": "tool"}]})).ok()["rewritten"]
        == []
    )
