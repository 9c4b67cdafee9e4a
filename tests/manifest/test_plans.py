from copy import deepcopy

import pytest

from agent_platform.errors import PlatformError
from tests.approvals.conftest import approval, step
from tests.support.dsl import bell, boom, call, each, echo, event, gate, note, tool, when, workflow
from tests.support.runs import DEFINITIONS, RUNS, work
from workflows.models import Definition

INVOKE = tool("send", "data_interface_invoke", {"code": "crm", "params": {}})


def run_with(runs, plan_hash):
    return runs.client.post(RUNS + "run", {"code": "job", "planHash": plan_hash})


def refused(reply):
    return (reply.status, reply.error) == (409, "PLAN_CHANGED")


def receipt(run, **query):
    return run.client.get(RUNS + "execution/receipt", id=run.id, **query).ok()


def test_one_hash_leads_from_the_preview_through_publishing_to_the_run(runs):
    dsl = workflow(note("a", position={"x": 0, "y": 0}))
    plan_hash, draft = runs.validate(dsl)["manifest"]["planHash"], runs.draft(dsl)
    moved = deepcopy(dsl)
    moved["nodes"][0]["position"]["x"] = 300
    runs.client.put(DEFINITIONS + "update", {"id": draft, "dsl": moved}).ok()
    runs.client.post(DEFINITIONS + "publish", id=draft, planHash=plan_hash).ok()
    run_with(runs, plan_hash).ok()


def test_editing_the_draft_or_publishing_another_version_changes_the_plan(runs):
    draft = runs.draft(workflow(note("a")))
    plan_hash = runs.manifest(id=draft)["planHash"]
    runs.client.put(DEFINITIONS + "update", {"id": draft, "dsl": workflow(note("a", "other"))}).ok()
    assert refused(runs.client.post(DEFINITIONS + "publish", id=draft, planHash=plan_hash))
    runs.client.post(DEFINITIONS + "publish", id=draft).ok()
    assert refused(runs.client.post(DEFINITIONS + "publish", id=draft, planHash=plan_hash))
    assert refused(run_with(runs, plan_hash))
    assert runs.client.get(RUNS + "execution/page").ok()["total"] == 0


@pytest.mark.parametrize("edited", ["sub-workflow", "interface", "process"])
def test_what_it_runs_or_writes_through_is_part_of_the_plan(runs, register, deploy, manager, edited):
    crm, child = register("crm", "POST /a"), workflow(INVOKE, id="child")
    deploy(step("manager"))
    runs.publish(child)
    plan_hash = runs.manifest(id=runs.publish(workflow(approval(), call("sub", "child"))))["planHash"]
    run_with(runs, plan_hash).ok()
    if edited == "sub-workflow":
        runs.publish(child)
    elif edited == "process":
        deploy(step("owner"))
    else:
        crm.url += "/elsewhere"
        crm.save()
    assert refused(run_with(runs, plan_hash))


def test_a_run_keeps_the_version_of_the_process_that_it_began_with(runs, deploy, manager):
    deploy(step("manager"))
    run = runs.run(workflow(gate("first"), approval()))
    deploy(step("owner"))
    run.approve()
    assert len(manager.todo) == 1


def test_a_write_through_an_interface_that_was_repointed_fails_until_retry_brings_the_new_hash(
    runs, register, partner
):
    crm = register("crm", "POST /a")
    partner.on("POST", "/a/b", {})
    run = runs.run(workflow(event("go", "go"), INVOKE))
    old = runs.manifest(id=run.workflowDefId)["planHash"]
    crm.url += "/b"
    crm.save()
    runs.send("go")
    assert (run.errorCode, run.retry().errorCode, partner.requests) == ("PLAN_CHANGED", "PLAN_CHANGED", [])
    assert refused(runs.client.post(RUNS + "retry", {"executionId": run.id, "planHash": old}))
    new = runs.client.get(RUNS + "execution/manifest", id=run.id).ok()["planHash"]
    assert (run.retry(planHash=new).status, len(partner.requests)) == ("SUCCEEDED", 1)


def test_an_irreversible_step_without_a_gate_demands_the_hash_even_if_a_sub_workflow_gained_it_later(runs):
    runs.publish(workflow(gate("ask"), bell("ring"), id="child"))
    parent = runs.publish(workflow(call("sub", "child")))
    run_with(runs, None).ok()
    runs.publish(workflow(bell("ring"), id="child"))
    assert (run_with(runs, None).status, run_with(runs, "").status) == (428, 428)
    run_with(runs, runs.manifest(id=parent)["planHash"]).ok()


def test_a_triggered_workflows_manifest_is_of_the_sub_workflows_that_it_was_published_with(runs):
    runs.publish(workflow(note("old"), id="child"))
    parent = runs.publish(
        workflow(call("sub", "child"), trigger={"type": "schedule", "config": {"cron": "0 3 1 1 *"}})
    )
    runs.publish(workflow(note("new"), id="child"))
    manifest = runs.manifest(id=parent)
    assert [change["path"] for change in manifest["changes"]] == ["sub/old"]
    run_with(runs, manifest["planHash"]).ok()


def test_the_receipt_lists_the_writes_that_happened_and_their_undos(runs, api, outsider):
    body = [note("row", "{{$.i}}", compensation={"builtin": True})]
    nodes = (
        echo("read"),
        each("loop", body, times=2, indexVar="i"),
        note("no", "refused", on_error="fail", then="END"),
    )
    run = runs.run(workflow(*nodes, boom("fail"), recovery="compensate"))
    changes = receipt(run)["changes"]
    assert [(each["path"], each["undone"], each["undoes"]) for each in changes] == [
        ("loop[0]/row", True, None),
        ("loop[1]/row", True, None),
        ("loop[1]/row#undo", False, "loop[1]/row"),
        ("loop[0]/row#undo", False, "loop[0]/row"),
    ]
    assert (changes[1]["summary"], changes[1]["detail"]) == ("Call note_add", {"arguments": {"text": 1}})
    paged = receipt(run, pageSize=1, pageNo=2)
    assert (paged["changes"], paged["total"], paged["headline"]) == (
        changes[1:2],
        4,
        "Made 2 changes, and undid 2",
    )
    assert api(outsider).get(RUNS + "execution/receipt", id=run.id).status == 404


def test_a_write_in_doubt_is_named_on_the_receipt_and_listed_once_it_is_known_to_have_happened(runs, hooks):
    def lose_the_reply():
        raise PlatformError("LOST", "No reply.", in_doubt=True)

    hooks["ring"] = lose_the_reply
    run = runs.start(workflow(bell("ring")))
    work()
    assert (receipt(run)["inDoubt"], receipt(run)["changes"]) == (["ring"], [])
    [change] = receipt(run.answer({"outcome": "happened"}))["changes"]
    assert (change["tool"], change["riskLevel"], receipt(run)["inDoubt"]) == ("ring_bell", "IRREVERSIBLE", [])


def test_audit_all_gives_the_gates_own_verdict_on_each_definition(runs, api, outsider):
    runs.publish(workflow(echo("a"), id="child"))
    runs.publish(workflow(call("sub", "child")))
    # An earlier release allowed this.
    Definition.rows.across_tenants().filter(code="child").update(status="DISABLED")
    audit = runs.client.get(DEFINITIONS + "audit-all").ok()["list"]
    assert [
        (each["code"], each["status"], [error["rule"] for error in each["errors"]]) for each in audit
    ] == [
        ("child", "DISABLED", []),
        ("job", "PUBLISHED", ["V10"]),
    ]
    assert api(outsider).get(DEFINITIONS + "audit-all").ok()["total"] == 0


def test_moving_a_webhooks_secret_into_the_store_is_no_change_of_plan(runs):
    def hooked(**secret):
        return workflow(
            echo("a"), trigger={"type": "webhook", "config": {"path": "in", "authType": "token", **secret}}
        )

    dsl = hooked(secret="s" * 32)
    runs.client.post(
        DEFINITIONS + "publish", id=runs.draft(dsl), planHash=runs.manifest(dsl)["planHash"]
    ).ok()
    assert (
        runs.manifest(hooked(secretName="a"))["planHash"] != runs.manifest(hooked(secretName="b"))["planHash"]
    )


def test_a_process_is_part_of_the_plan_unless_the_run_surely_deploys_it_before_its_gate(
    runs, deploy, manager
):
    def deploying(key):
        args = {"key": key, "name": "Own", "steps": [{"name": "Review", "users": ["manager"]}]}
        return tool("deploy", "process_create_and_deploy", args)

    def hashes():
        return {
            name: runs.manifest(workflow(*nodes, inputs="key"))["planHash"] for name, nodes in plans.items()
        }

    plans = {
        "first": [deploying("purchase"), approval()],
        "afterwards": [approval(), deploying("purchase")],
        "on one leg": [when("pick", "key", yes="deploy", no="ask"), deploying("purchase"), approval()],
        "under any key": [deploying("{{$.key}}"), approval()],
    }
    deploy(step("manager"))
    earlier = hashes()
    deploy(step("owner"))
    assert [name for name, plan_hash in hashes().items() if plan_hash == earlier[name]] == ["first"]
    runs.run(workflow(*plans["under any key"], inputs="key"), key="purchase")
    assert len(manager.todo) == 1
