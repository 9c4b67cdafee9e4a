"""Someone who is only asked sees their question, its manifest and the run's progress, and nothing else."""

import json

import pytest

from agent_platform.tenancy.models import User
from planner.permissions import USE
from tests.access.test_walk import first_message
from tests.access.visits import Visit, Visitor
from tests.support.dsl import gate, node, note, parallel, post, script, workflow
from tests.support.runs import RUNS, work
from tests.support.servers import Reset
from workflows.models import Step, Wait

PRIVATE = "confidential"
LOAD = script("load", f"console.log('{PRIVATE}'); return state.salary", name="Load")
FAIL = script("fail", "throw new Error(state.salary)")


def member(tenant, *permissions):
    return User.objects.create_user("asked", tenant=tenant, is_staff=True, permissions=list(permissions))


def visits(run, tenant):
    one, of_run = {"id": run.id}, {"executionId": run.id}
    for name in "get", "progress", "input", "receipt", "manifest", "stream":
        yield Visit("GET", f"{RUNS}execution/{name}", one)
    yield Visit("GET", RUNS + "node-trace/list", of_run)
    pages = [
        RUNS + "execution/page",
        RUNS + "wait/todo",
        "/agent/notice/page",
        "/agent/approval/instance/page",
    ]
    pages += ["/", "/inbox/", "/inbox/decided/", f"/runs/{run.id}", "/admin/workflows/wait/"]
    pages += [f"/admin/workflows/execution/{run.id}/{page}/" for page in ("change", "cancel", "retry")]
    for step in Step.rows.of(tenant.pk).filter(kind="step", node_id="load"):
        yield Visit("GET", RUNS + "node-trace/input", {**of_run, "id": step.pk})
        pages.append(f"/admin/workflows/step/{step.pk}/change/")
    for wait in Wait.rows.of(tenant.pk):
        pages += [f"/inbox/wait/{wait.pk}/", f"/admin/workflows/wait/{wait.pk}/change/"]
    yield from (Visit("GET", page) for page in pages)


def showing(text, user, run):
    """The addresses at which this member reads the text."""
    visitor, socket = Visitor(user), f"/ws/workflow/execution/{run.id}/progress"
    found = [str(visit) for visit in visits(run, user.tenant) if text in visitor.send(visit).text]
    return found + [socket] * (text in first_message(socket, visitor.token))


def job(*asking):
    others = gate("other", message="{{salary}}")
    return workflow(
        LOAD, note("keep", "{{salary}}"), parallel("both", [others], asking), FAIL, inputs="salary"
    )


@pytest.mark.parametrize("asks", ["gate", "approval"])
def test_an_assignee_reads_the_question_and_none_of_the_runs_data(runs, use, api, tenant, owner, asks):
    asked = member(tenant, "agent:workflow:run")
    use("process_create_and_deploy", key="pay", name="Pay it?", steps=[{"name": "One", "users": ["asked"]}])
    question = {
        "gate": gate("ask", message="Pay it?", assignees=["asked"]),
        "approval": node("ask", "hitl.bpm_approval", bpmProcessDefKey="pay", onReject="stop"),
    }
    run = runs.run(job(question[asks]), salary=PRIVATE)

    assert showing(PRIVATE, asked, run) == []
    seen = api(asked).get(RUNS + "execution/get", id=run.id).ok()
    assert (seen["restricted"], [wait["message"] for wait in seen["waits"]]) == (True, ["Pay it?"])
    progress = api(asked).get(RUNS + "execution/progress", id=run.id).ok()
    assert {each["place"]: each["state"] for each in progress["nodes"]}["load"] == "success"

    run.approve("both[0]/other", comment=PRIVATE)
    if asks == "gate":
        reply = run.resume({"hitl_approved": True}, client=api(asked), comment="Mine")
    else:
        [task] = api(asked).get("/agent/approval/todo").ok()["list"]
        reply = api(asked).post(
            "/agent/approval/decide", {"id": task["id"], "approved": True, "comment": "Mine"}
        )
    work()

    assert (reply.status, PRIVATE in json.dumps(reply.data), run.status) == (200, False, "FAILED")
    assert showing(PRIVATE, asked, run) == []
    assert len(showing(PRIVATE, owner, run)) > 12
    assert "Mine" in json.dumps(api(asked).get(RUNS + "node-trace/list", executionId=run.id).ok())
    assert api(asked).post(RUNS + "retry", {"executionId": run.id}).status == 403


def test_whoever_may_settle_a_doubt_or_cancel_reads_no_more(runs, api, tenant, partner):
    settler = member(tenant, "agent:workflow:cancel")
    partner.on("POST", "/pay", Reset())
    run = runs.run(
        workflow(LOAD, post("pay", partner.url + "/pay"), gate("ask"), inputs="salary"), salary=PRIVATE
    )

    assert showing(PRIVATE, settler, run) == []
    assert run.resume({"outcome": "happened"}, client=api(settler)).ok()["state"] == {}
    work()
    cancelled = api(settler).post(RUNS + "cancel", executionId=run.id).ok()
    assert (cancelled["status"], cancelled["state"]) == ("CANCELLED", {})


def test_the_chat_of_someone_who_answers_there_gets_neither_the_error_nor_other_questions(runs, api, tenant):
    asked = member(tenant, USE)
    api(asked).get("/agent/def/list")
    run = runs.run(job(gate("ask", assignees=["asked"])), salary=PRIVATE)
    answer = {"executionId": run.id, "waitId": run.wait_at("both[1]/ask")["id"], "approved": True}

    stream = Visitor(asked).send(Visit("POST", "/agent/assistant/resume-workflow-stream", body=answer)).text
    run.approve()
    [conversation] = api(asked).get("/agent/assistant/conversation/page").ok()["list"]
    messages = api(asked).get("/agent/assistant/message/list", conversationId=conversation["id"]).ok()["list"]

    assert [each["status"] for each in messages] == ["SUCCESS", "FAILURE"]
    assert PRIVATE not in stream + json.dumps(messages)


@pytest.mark.parametrize("column", ["variable_snapshot", "error_msg"])
def test_the_admins_list_cannot_be_filtered_by_what_is_hidden(runs, tenant, client, column):
    client.force_login(member(tenant))
    runs.run(workflow(gate("ask", assignees=["asked"]), inputs="salary"), salary=PRIVATE)

    assert client.get("/admin/workflows/execution/", {f"{column}__contains": PRIVATE[:3]}).status_code == 400
