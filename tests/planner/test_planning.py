import asyncio
import json
import threading
from contextlib import aclosing

import pytest
from asgiref.sync import async_to_sync

from agent_platform.llm.models import UsageLog
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import find_secret, store_secret
from planner.models import Adoption
from tests.planner.conftest import BROKEN, PLANNER, SIMPLE, loans
from tests.sandbox.conftest import events_of
from tests.support.dsl import gate, note, tool, workflow
from tests.support.provider import Completion, outage
from tests.support.runs import Run, at_once, work
from tests.support.servers import Answer, Hang
from tests.triggers.support import deliver, hook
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


def test_a_reply_is_read_through_fences_and_reasoning_and_what_is_no_definition_is_sent_back(planner):
    wrapped = f"<think>{{hm}}</think>Here it is:\n```json\n{json.dumps(SIMPLE | {'id': 'Not A Code'})}\n```"

    draft = planner.plan("I would add a table.", '{"nodes": [', [1], {"nodes": [1], "trigger": 2}, wrapped)

    assert (draft["rounds"], draft["name"], draft["dsl"]["id"]) == (5, "Do the job", draft["code"])
    assert draft["summary"] == draft["manifest"]["headline"]
    assert [len(messages) for messages in planner.prompts] == [2, 4, 4, 4, 4]
    assert "holds no JSON" in planner.prompts[1][-1]["content"]


def test_it_gives_up_after_six_rounds_or_a_repeated_reply_and_keeps_nothing(planner, tenant):
    refused = planner.ask(*(hook(tool("call", f"missing_{number}")) for number in range(6)))

    assert (refused.status, refused.error) == (422, "WORKFLOW_PLAN_DSL_GENERATION_FAILED")
    assert (refused.data["rounds"], len(planner.prompts)) == (6, 6)
    assert [(each["rule"], each["nodeId"]) for each in refused.data["errors"]] == [("V1", "call")]
    assert "missing_5" in refused.msg

    stuck = planner.ask(BROKEN, json.dumps(BROKEN, indent=2))

    assert (stuck.error, stuck.data["rounds"]) == ("WORKFLOW_PLAN_DSL_GENERATION_FAILED", 2)
    assert "Choose another model" in stuck.msg
    assert not any(kind.rows.of(tenant.pk).exists() for kind in (Definition, Adoption, Secret))


def test_a_failed_call_is_repeated_as_it_was_and_one_that_keeps_failing_gives_its_own_cause(planner):
    assert planner.plan(*outage(), "", SIMPLE)["rounds"] == 3
    assert all(messages == planner.prompts[0] for messages in planner.prompts)

    assert planner.ask("", "", "").error == "MODEL_REPLY_EMPTY"
    assert planner.ask(Completion('{"nodes"', finish_reason="length")).error == "MODEL_REPLY_TRUNCATED"


def test_a_server_that_asks_for_a_long_pause_is_not_asked_again(planner):
    assert (
        planner.ask(Answer(status=429, headers={"Retry-After": "600"}), SIMPLE).error == "MODEL_CALL_FAILED"
    )
    assert len(planner.prompts) == 1


def test_a_context_too_short_for_the_prompt_is_named_as_the_cause(planner):
    cut = Answer({"choices": [{"message": {"content": "Hello!"}}], "usage": {"prompt_tokens": 2050}})
    assert (planner.ask(cut, cut).error, len(planner.prompts)) == ("MODEL_PROMPT_TRUNCATED", 1)


def test_a_refusal_reaches_the_user_moderated_even_after_a_failed_attempt(planner, tenant):
    refused = planner.ask(BROKEN, {"refusal": "No tool sends a fax.\u202e"})

    assert (refused.status, refused.error) == (422, "WORKFLOW_PLAN_REFUSED")
    assert refused.msg == "No tool sends a fax.[U+202E]"
    assert not Definition.rows.of(tenant.pk).exists()


def test_a_request_that_cannot_be_planned_is_refused_before_any_call(planner, settings, model, runs):
    base = runs.draft(SIMPLE | {"description": "x" * 500})
    settings.AGENT_MAX_PROMPT_VALUE_CHARS = 400

    assert planner.ask(question=" \n").error == "REQUEST_INVALID"
    assert planner.ask(question="x" * 16_001).error == "LIMIT_EXCEEDED"
    assert planner.ask(base=base + 1).error == "WORKFLOW_DEF_NOT_FOUND"
    assert "job v1 has" in planner.ask(base=base).msg
    model.delete()
    assert planner.ask().error == "MODEL_NOT_CONFIGURED"
    assert planner.prompts == []


def test_the_model_accepts_no_warning_and_a_revision_keeps_what_people_set(planner, runs):
    by_hand = {"acknowledge": ["V11"], "position": {"x": 1, "y": 2}}
    base = runs.draft(workflow(note("same", **by_hand), note("changed", **by_hand)))

    revised = workflow(note("same"), note("changed", "other"), note("new", **by_hand))
    draft = planner.plan(revised, base=base)

    assert "acknowledge" not in planner.prompts[0][1]["content"]
    kept = [sorted(node.keys() & by_hand.keys()) for node in draft["dsl"]["nodes"]]
    assert kept == [["acknowledge", "position"], ["position"], []]
    assert (draft["code"], draft["version"]) == ("job", 2)
    assert "changed, new" in draft["warnings"][0]["message"]


@pytest.mark.parametrize("auth_type", ["token", "standard"])
def test_a_webhook_admits_nobody_until_a_person_has_entered_its_secret(planner, tenant, auth_type):
    draft = planner.plan(hook(secret="invented", authType=auth_type))
    name = draft["dsl"]["trigger"]["config"]["secretName"]
    unknown = find_secret(tenant.pk, name).reveal()
    [warning] = planner.publish(draft).ok()["warnings"]

    assert name in warning["fix"] and "/agent/webhook/orders" in warning["message"]
    assert deliver(headers={"X-Webhook-Token": "invented"}).status == 401

    store_secret(tenant.pk, name, "entered")
    revised = planner.plan(hook(secret="invented"), base=draft["defId"])

    assert planner.publish(revised).ok()["warnings"] == []
    assert deliver(headers={"X-Webhook-Token": "entered"}).status == 202
    shown = json.dumps(
        [draft, revised, planner.prompts, [row.baseline for row in Adoption.rows.of(tenant.pk)]]
    )
    assert unknown not in shown and '"invented"' not in shown


def test_the_stream_reports_each_round_and_then_the_draft_or_the_error(planner, provider):
    def stream(*replies, question="Do the job"):
        provider.reply(*replies)
        return planner.client.post(PLANNER + "plan-workflow-stream", {"question": question})

    *rounds, done = events_of(stream("", BROKEN, SIMPLE))

    assert [(each["type"], each["round"], each["outcome"]) for each in rounds] == [
        ("ROUND", 1, "CALL_FAILED"),
        ("ROUND", 2, "REJECTED"),
        ("ROUND", 3, "ACCEPTED"),
    ]
    assert rounds[1]["errors"][0]["nodeId"] == "call"
    assert done == {"type": "DONE", **planner.view(done["defId"]).ok()}
    [failed] = events_of(stream({"refusal": "No."}))
    assert (failed["type"], failed["error"], failed["errorMsg"]) == ("ERROR", "WORKFLOW_PLAN_REFUSED", "No.")
    assert stream(question="").status == 400


def test_the_model_is_told_of_an_error_by_its_keys_and_the_person_by_its_titles(planner, provider):
    provider.reply(workflow(gate("ask", onReject="continue")), SIMPLE)

    stream = planner.client.post(PLANNER + "plan-workflow-stream", {"question": "Do the job"})

    assert events_of(stream)[0]["errors"][0]["fix"].startswith("Set “If rejected” to “Stop”")
    assert "Set `onReject` to `stop`" in planner.prompts[1][-1]["content"]


@pytest.mark.parametrize(("second_reply", "kept"), [(SIMPLE, 1), ("no JSON", 0)])
def test_when_the_client_leaves_the_round_under_way_is_the_last(
    planner, provider, tenant, second_reply, kept
):
    provider.reply(BROKEN, under_way := Hang(second_reply), SIMPLE)
    response = planner.client.post(PLANNER + "plan-workflow-stream", {"question": "Do the job"}).response

    async def leave():
        async with aclosing(aiter(response)) as chunks:
            await anext(chunks)
            await asyncio.to_thread(under_way.wait)

    async_to_sync(leave)()
    [thread] = [each for each in threading.enumerate() if each.name == "planner" and each.is_alive()]
    under_way.release()
    thread.join(30)

    assert len(planner.prompts) == 2
    assert Definition.rows.of(tenant.pk).count() == Adoption.rows.of(tenant.pk).count() == kept
