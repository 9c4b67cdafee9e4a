from agent_platform.llm.models import UsageLog
from tests.planner.conftest import loans
from tests.support.runs import Run, at_once, work
from workflows.models import Definition, Execution


def test_a_sentence_becomes_a_table_and_a_form_after_one_repair_and_two_clicks(
    planner, provider, use, tenant
):
    question = "make a table and a form for equipment loans"

    draft = planner.plan(loans(widget="calendar"), loans(), question=question)

    assert (draft["rounds"], draft["status"], draft["name"]) == (2, "DRAFT", "Equipment loans")
    assert draft["code"].startswith("wf_plan_") and draft["dsl"]["id"] == draft["code"]
    assert draft["summary"] == "Creates a table and a form for equipment loans."
    kinds = [change["kind"] for change in draft["manifest"]["changes"]]
    assert kinds == ["TABLE_CREATE", "FORM_CREATE", "FORM_PUBLISH"]
    first, second = planner.prompts
    assert question in first[-1]["content"]
    assert second[: len(first)] == first and "calendar" in second[-1]["content"]
    assert [row.source for row in Definition.rows.of(tenant.pk)] == ["AUTO"]
    assert sum(row.total_tokens for row in UsageLog.rows.of(tenant.pk)) == provider.total_tokens
    assert use("datamodel_list")["total"] == 0

    one, other = at_once(*[lambda: planner.confirm(draft).ok()] * 2)
    work()

    assert one["id"] == other["id"] == Execution.rows.of(tenant.pk).get().pk
    assert Run(planner.client, one["id"]).status == "SUCCEEDED"
    assert use("datamodel_structure", tableName="biz_loans")["columns"][0]["columnName"] == "equipment"
    assert use("form_data_create", code="loans", data={"equipment": "Drill", "due": "2030-01-31"})["id"] == 1
    assert planner.confirm(draft).ok()["id"] == one["id"]
    after = planner.view(draft["defId"]).ok()
    assert (after["status"], after["executionId"], after["errors"]) == ("PUBLISHED", one["id"], [])
