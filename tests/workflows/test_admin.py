import json
import re
from html import unescape

import pytest
from django.contrib.admin.models import LogEntry
from django.test import Client

from agent_platform.tenancy.models import User
from tests.support.dsl import bell, boom, call, each, echo, gate, node, note, script, tool, workflow
from tests.support.runs import Run, notes, work
from tools.interfaces.models import DataInterface
from workflows.admin.executions import WorkflowFilter
from workflows.models import Definition, Execution

ADMIN = "/admin/workflows/"
MARKUP = "<img src=x>"
JOB = workflow(echo("a"))


def browser(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def admin(owner):
    return browser(owner)


@pytest.fixture
def clerk(tenant):
    def holding(*verbs):
        granted = [f"agent:workflow:{verb}" for verb in verbs]
        return browser(User.objects.create_user("clerk", tenant=tenant, is_staff=True, permissions=granted))

    return holding


def at(kind, row_id, page="change"):
    return f"{ADMIN}{kind}/{row_id}/{page}/"


def text(response):
    return unescape(response.content.decode())


def saved(definition_id):
    return Definition.rows.across_tenants().filter(pk=definition_id).first()


def edit(client, definition_id, dsl, revision=1):
    form = {"name": "job", "text": json.dumps(dsl), "seen_revision": revision}
    return client.post(at("definition", definition_id), form)


def test_a_draft_keeps_big_integers_and_key_order_through_the_editor(admin):
    dsl = {"z": 2**70 + 1, "id": "job", "name": "名", "a": 1}
    admin.post(
        ADMIN + "definition/add/", {"text": "\ufeff" + json.dumps(dsl, indent=1).replace("\n", "\r\n")}
    )
    draft = Definition.rows.across_tenants().get()
    shown = admin.get(at("definition", draft.pk)).context["adminform"].form["text"].value()
    assert (draft.code, draft.name) == ("job", "名")
    assert list(json.loads(shown).items()) == list(dsl.items())


def test_the_text_that_a_new_draft_starts_with_can_be_published(admin):
    starter = admin.get(ADMIN + "definition/add/").context["adminform"].form["text"].value()
    admin.post(ADMIN + "definition/add/", {"code": "first", "text": starter})
    draft = Definition.rows.across_tenants().get()
    admin.post(at("definition", draft.pk, "publish"))
    assert saved(draft.pk).status == "PUBLISHED"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [('\n{"id": oops}', "line 2, column 8"), ("null", "is a JSON object"), ('{"id": "B"}', "needs a code")],
)
def test_a_bad_draft_names_the_cause_and_keeps_the_text(admin, typed, cause):
    page = text(admin.post(ADMIN + "definition/add/", {"text": typed}))
    assert cause in page
    assert typed + "</textarea>" in page
    assert not Definition.rows.across_tenants().exists()


def test_a_stale_save_conflicts_shows_both_texts_and_can_then_be_repeated(admin, runs):
    draft = runs.draft(JOB)
    edit(admin, draft, {"by": "first tab"})
    conflict = edit(admin, draft, {"by": "second tab"})
    assert all(part in text(conflict) for part in ("has saved revision 2", "first tab", "second tab"))
    assert saved(draft).dsl == {"by": "first tab"}
    edit(admin, draft, {"by": "both"}, conflict.context["adminform"].form["seen_revision"].value())
    assert saved(draft).dsl == {"by": "both"}


def test_a_published_version_is_read_only_and_a_late_save_keeps_its_text(admin, runs):
    published = runs.publish(JOB)
    assert "<textarea" not in text(admin.get(at("definition", published)))
    page = text(edit(admin, published, {"by": "too late"}))
    assert "no longer a draft" in page
    assert "too late" in page
    assert saved(published).dsl == JOB


def test_a_refused_publish_lists_each_finding(admin, runs):
    dsl = workflow(node("a", "nonsense"), node("b", "rubbish"))
    draft, errors = runs.draft(dsl), runs.validate(dsl)["errors"]
    assert len(errors) > 1
    for page in admin.get(at("definition", draft)), admin.post(at("definition", draft, "publish")):
        assert all(error["message"] in text(page) for error in errors)
    assert saved(draft).status == "DRAFT"


def test_switching_versions_says_which_is_effective(admin, runs):
    first, second = runs.publish(JOB), runs.draft(JOB)
    for row, action, outcome in [
        (second, "publish", "job v2 is effective now"),
        (first, "set-primary", "job v1 is effective now"),
        (first, "disable", "job v2 is effective now"),
        (second, "disable", "No version of job is effective"),
        (first, "rollback", "job v3 is a copy of job v1"),
    ]:
        assert outcome in text(admin.post(at("definition", row, action), follow=True))


def test_deleting_singly_or_in_bulk_refuses_what_is_published(admin, runs):
    published, draft = runs.publish(JOB), runs.draft(JOB)
    bulk = {"action": "delete_selected", "post": "yes", "_selected_action": [published, draft]}
    for url, form in (at("definition", published, "delete"), {"post": "yes"}), (ADMIN + "definition/", bulk):
        assert "Disable it first" in text(admin.post(url, form, follow=True))
    assert saved(draft)
    assert not LogEntry.objects.exists()
    admin.post(ADMIN + "definition/", {**bulk, "_selected_action": [draft]})
    assert (bool(saved(published)), saved(draft)) == (True, None)


def test_force_delete_says_what_goes_and_then_removes_it(admin, runs):
    url = at("definition", runs.run(workflow(gate("ask"))).workflowDefId, "force-delete")
    assert "its 1 execution(s)" in text(admin.get(url))
    assert "job v1 and its runs are deleted" in text(admin.post(url, follow=True))
    assert not Execution.rows.across_tenants().exists()


def test_run_is_prefilled_checks_the_input_and_starts_that_version_once(admin, runs):
    variables = [{"key": "n", "type": "number", "required": True}, {"key": "unit", "default": "kg"}]
    url = at("definition", runs.publish(workflow(echo("a"), variables=variables)), "run")
    runs.publish(JOB)
    prefilled = admin.get(url).context["form"]["input"].value()
    assert json.loads(prefilled) == {"n": None, "unit": "kg"}
    assert "n is required" in text(admin.post(url, {"input": prefilled}))
    assert "must be a JSON object" in text(admin.post(url, {"input": "[]"}))
    replies = [admin.post(url, {"input": '{"n": 3}', "_page": "one"}) for _ in range(2)]
    run = Run(runs.client, Execution.rows.across_tenants().get().pk)
    assert {reply.url for reply in replies} == {at("execution", run.id)}
    assert (run.workflowVersion, run.state) == (1, {"n": 3, "unit": "kg"})


ACTIONS = [
    *(("definition", action, "publish") for action in ("publish", "set-primary", "disable", "rollback")),
    ("definition", "force-delete", "delete"),
    ("definition", "delete", "delete"),
    ("definition", "change", "update"),
    ("definition", "run", "run"),
    ("execution", "retry", "run"),
    ("execution", "cancel", "cancel"),
]


@pytest.mark.parametrize(("kind", "action", "verb"), ACTIONS)
def test_an_action_needs_its_permission_its_tenant_and_a_post(
    admin, runs, clerk, outsider, kind, action, verb
):
    run = runs.run(workflow(gate("ask")))
    url = at(kind, run.id if kind == "execution" else run.workflowDefId, action)
    others = {"query", "create", "update", "delete", "publish", "run", "cancel"} - {verb}
    before = list(Definition.rows.across_tenants().values()), list(Execution.rows.across_tenants().values())
    assert clerk(*others).post(url, {"post": "yes"}).status_code == 403
    assert browser(outsider).post(url, {"post": "yes"}).status_code == 404
    assert admin.get(url, {"post": "yes", "input": "{}"}).status_code == 200
    assert before == (
        list(Definition.rows.across_tenants().values()),
        list(Execution.rows.across_tenants().values()),
    )


def test_a_run_and_its_parts_are_hidden_from_other_tenants_and_from_bystanders(admin, runs, clerk, outsider):
    run = runs.run(workflow(gate("ask")))
    wait = run.wait_at()["id"]
    pages = [
        at("execution", run.id),
        at("step", run.steps[0]["id"]),
        at("wait", wait),
        at("wait", wait, "answer"),
    ]
    for client, status in (admin, 200), (clerk(), 404), (browser(outsider), 404):
        assert [client.get(url, follow=True).status_code for url in pages] == [status] * 4
        for kind in "execution", "wait":
            assert client.get(f"{ADMIN}{kind}/").context["cl"].result_count == (status == 200)


def test_an_assignee_is_sent_to_the_inbox_to_answer_and_the_trace_keeps_the_comment(admin, runs, clerk):
    assignee, run = (
        clerk(),
        runs.run(workflow(gate("ask", assignees=["clerk"], message="Pay\u202e?"), note("a"))),
    )
    wait = run.wait_at()["id"]
    url = f"/inbox/wait/{wait}/"
    assert url not in text(admin.get(at("execution", run.id)))
    assert url in text(assignee.get(at("execution", run.id)))
    assert assignee.get(ADMIN + "wait/?status=mine").context["cl"].result_count == 1
    assert assignee.post(at("wait", wait, "answer"), {"decision": "approve"}).url == url
    for page in at("execution", run.id), at("wait", wait), ADMIN + "wait/":
        assert "Pay[U+202E]?" in text(admin.get(page))
    assert "Call note_add" in text(admin.get(at("wait", wait)))
    assignee.post(url, {"decision": "approve", "comment": "Fine\u200b"})
    work()
    assert "Fine[U+200B]" in text(admin.get(at("step", run.step("ask")["id"])))


def hash_on(page):
    [plan_hash] = re.findall(r'<input type="hidden" name="plan_hash" value="(\w+)">', text(page))
    return {"plan_hash": plan_hash}


def test_publishing_confirms_the_manifest_that_was_shown(admin, runs):
    draft = runs.draft(workflow(note("a", "as first shown")))
    url = at("definition", draft, "publish")
    shown = admin.get(url)
    assert "as first shown" in text(shown)
    edit(admin, draft, workflow(note("a", "edited meanwhile")))
    refused = admin.post(url, hash_on(shown))
    assert (refused.status_code, saved(draft).status) == (409, "DRAFT")
    assert text(refused).count("has changed since its manifest was read") == 1
    assert "edited meanwhile" in text(refused)
    assert "Will take 1 action" in text(admin.post(url, hash_on(refused), follow=True))
    assert saved(draft).status == "PUBLISHED"


def test_running_confirms_the_manifest_that_was_shown_and_another_refusal_hides_no_change(admin, runs):
    runs.publish(workflow(bell("ring", "softly"), id="child"))
    url = at("definition", runs.publish(workflow(call("sub", "child"))), "run")
    shown = admin.get(url)
    assert admin.post(url, {"input": "{}"}).status_code == 428
    runs.publish(workflow(bell("ring", "loudly"), id="child"))
    for typed in '{"kept": 1}', "[]":
        refused = admin.post(url, {"input": typed, **hash_on(shown)})
        assert all(part in text(refused) for part in ("has changed since", "loudly", typed))
    assert not Execution.rows.across_tenants().exists()
    assert admin.post(url, {"input": "{}", **hash_on(refused)}).status_code == 302


def test_a_run_page_without_a_plan_says_why_and_confirms_none(admin, runs):
    child = runs.publish(workflow(echo("a"), id="child"))
    url = at("definition", runs.publish(workflow(call("sub", "child"))), "run")
    # An earlier release allowed this.
    Definition.rows.across_tenants().filter(pk=child).update(status="DISABLED")
    shown = admin.get(url)
    assert all(part in text(shown) for part in ("manifest-degraded", "The sub-workflow child cannot run"))
    admin.post(at("definition", child, "publish"))
    assert admin.post(url, {"input": "{}", **hash_on(shown)}).status_code == 409


def test_retrying_takes_up_an_edited_interface_only_as_it_was_shown(admin, runs, tenant, partner):
    crm = DataInterface(tenant=tenant, code="crm", method="POST", url=partner.url + "/a", read_only=False)

    def repoint(path):
        crm.url = partner.url + path
        crm.save()

    repoint("/a")
    partner.on("POST", "/c", {})
    run = runs.run(
        workflow(gate("ask"), tool("send", "data_interface_invoke", {"code": "crm", "params": {}}))
    )
    repoint("/b")
    assert run.approve().errorCode == "PLAN_CHANGED"
    url = at("execution", run.id, "retry")
    shown = admin.get(url)
    assert partner.url + "/b" in text(shown)
    repoint("/c")
    refused = admin.post(url, hash_on(shown))
    assert partner.url + "/c" in text(refused)
    assert (refused.status_code, run.status) == (409, "FAILED")
    admin.post(url, hash_on(refused))
    work()
    assert (run.status, partner.requests) == ("INTERRUPTED", [])
    assert (run.approve().status, len(partner.requests)) == ("SUCCEEDED", 1)


def test_cancelling_shows_what_was_written_and_can_undo_it_and_the_receipt_is_paged(admin, runs, monkeypatch):
    run = runs.run(workflow(note("a", "pencilled in", compensation={"builtin": True}), gate("ask")))
    url = at("execution", run.id, "cancel")
    assert all(
        part in text(admin.get(url)) for part in ("Receipt so far", "pencilled in", 'name="compensate"')
    )
    admin.post(url, {"compensate": "on"})
    work()
    assert notes() == []
    monkeypatch.setattr("workflows.admin.executions.WRITES_A_PAGE", 1)
    first, second = (text(admin.get(at("execution", run.id), {"writes": page})) for page in ("x", 9))
    assert all(part in first for part in ("Made 1 change, and undid 1", "Undone afterwards", "?writes=2"))
    assert ("What was undone" in first, "What was undone" in second) == (False, True)


def test_a_failed_run_shows_its_error_and_is_retried(admin, runs):
    run = runs.run(workflow(boom("a")))
    assert run.errorMsg in text(admin.get(at("execution", run.id)))
    admin.post(at("execution", run.id, "retry"))
    work()
    assert run.trace == [("a", "FAILURE")] * 2


def test_a_run_is_cancelled_once(admin, runs):
    run = runs.run(workflow(gate("ask")))
    admin.post(at("execution", run.id, "cancel"))
    assert run.status == "CANCELLED"
    assert "has ended already" in text(admin.post(at("execution", run.id, "cancel")))


def test_the_trace_is_paged(admin, runs):
    run = runs.run(workflow(each("loop", [echo("a")], times=60)))
    pages = [text(admin.get(at("execution", run.id), {"page": page})) for page in (1, 2)]
    linked = [re.findall(r"/step/(\d+)/change/", page) for page in pages]
    assert len(linked[0]) == 50
    assert linked[0] + linked[1] == [str(step["id"]) for step in run.steps]


def test_the_state_of_a_busy_run_is_read_only_when_asked_for(admin, runs):
    url = at("execution", runs.start(workflow(echo("a"), inputs="x"), x="needle").id)
    assert "needle" not in text(admin.get(url))
    assert "needle" in text(admin.get(url, {"state": 1}))


def test_users_text_stays_text_on_every_page(admin, runs):
    logging = script("a", f"console.log('{MARKUP}'); return '{MARKUP}'", name=MARKUP)
    asking = gate("ask", message=MARKUP, name=MARKUP, editable=["$.a"])
    dsl = workflow(logging, asking, variables=[{"key": "v", "description": MARKUP}])
    run = runs.run({**dsl, "name": MARKUP, "description": MARKUP, MARKUP: 1})
    wait = run.wait_at()["id"]
    for url in [
        ADMIN + "definition/",
        ADMIN + "wait/",
        *(at("definition", run.workflowDefId, page) for page in ("change", "run", "publish")),
        at("execution", run.id),
        at("step", run.step("a")["id"]),
        at("wait", wait),
        at("wait", wait, "answer"),
    ]:
        page = admin.get(url, follow=True).content.decode()
        assert MARKUP not in page, url
        assert "&lt;img src=x&gt;" in page, url


@pytest.mark.parametrize(("kind", "queries"), [("definition", 10), ("execution", 9), ("wait", 8)])
@pytest.mark.parametrize("rows", [1, 4])
def test_a_list_takes_a_fixed_number_of_queries(admin, runs, django_assert_num_queries, kind, queries, rows):
    for number in range(rows):
        runs.run(workflow(gate("ask"), id=f"job{number}"))
    with django_assert_num_queries(queries):
        assert admin.get(f"{ADMIN}{kind}/").context["cl"].result_count == rows


def test_the_filter_offers_the_workflows_that_have_run(admin, runs):
    runs.publish(workflow(gate("ask"), id="idle"))
    for code in "second", "first":
        runs.run(workflow(gate("ask"), id=code))
    found = admin.get(f"{ADMIN}execution/", {"workflow_code": "first"}).context["cl"]
    (codes,) = [each.lookup_choices for each in found.filter_specs if isinstance(each, WorkflowFilter)]
    assert (list(codes), found.result_count) == (["first", "second"], 1)


def test_workflows_lead_the_sidebar_and_an_empty_list_says_what_to_do(admin):
    page = admin.get(ADMIN + "execution/")
    first = page.context["sidebar_navigation"][1]
    assert [item["title"] for item in first["items"]] == ["Definitions", "Executions", "Waits"]
    assert "press Run" in text(page)
