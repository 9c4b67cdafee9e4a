"""A run that did not succeed lists the changes that it has left in place."""

import pytest
from django.core.management import call_command

from agent_platform.errors import PlatformError
from tests.support.dsl import boom, each, gate, note, post, workflow
from tests.support.runs import RUNS
from tests.workflows.test_admin import browser
from workflows.inbox.models import Notice
from workflows.models import Execution

UNDONE = {"compensation": {"builtin": True}}


def refuse():
    raise PlatformError("PARTNER_DOWN", "The partner is down.")


def left(run, client=None):
    remains = (client or run.client).get(RUNS + "execution/progress", id=run.id).ok()["remains"]
    return remains and [(each["path"], each["count"], each["undoFailed"]) for each in remains["nodes"]]


@pytest.fixture
def send(partner):
    partner.on("POST", "/send", {"ok": True})
    return post("send", partner.url + "/send", name="Send the order")


def test_a_run_is_undone_only_if_no_change_stands(runs, send, owner):
    whole = runs.run(workflow(note("a", **UNDONE), boom("bad"), recovery="compensate", id="whole"))
    part = runs.run(workflow(note("a", **UNDONE), send, boom("bad"), recovery="compensate"))

    assert (whole.status, whole.partlyUndone, left(whole)) == ("COMPENSATED", False, None)
    assert (part.status, part.partlyUndone, left(part)) == ("COMPENSATED", True, [("send", 1, False)])
    for address in "/", "/admin/workflows/execution/":
        assert browser(owner).get(address).text.count("Partly undone") == 1


def test_a_failed_undo_lists_all_that_is_left_until_a_retry_mends_it(runs, send, hooks, owner):
    hooks["undo a"] = hooks["undo b"] = refuse
    writes = [note(name, **UNDONE) for name in "abc"]
    run = runs.run(workflow(*writes, each("loop", [send], times=7), boom("bad"), recovery="compensate"))

    assert left(run) == [("a", 1, True), ("b", 1, True), ("loop[0]/send", 7, False)]
    for address in "/inbox/", f"/admin/workflows/execution/{run.id}/change/":
        page = browser(owner).get(address).text
        assert "9 changes are still in place" in page and "Send the order ×7" in page
        assert (page.count("its undo failed"), page.count("it has no undo")) == (2, 1)

    hooks.clear()
    assert (run.retry().partlyUndone, left(run)) == (True, [("loop[0]/send", 7, False)])


def test_the_undo_of_a_block_answers_for_the_writes_inside_it(runs, send, partner):
    call = {"method": "POST", "url": partner.url + "/send"}
    loop = each(
        "loop", [send], times=2, compensation={"compensate_ref": "http_request", "before_image": call}
    )
    run = runs.run(workflow(loop, boom("bad"), recovery="compensate"))

    assert (run.status, run.partlyUndone) == ("COMPENSATED", False)
    receipt = runs.client.get(RUNS + "execution/receipt", id=run.id).ok()
    assert [change["undone"] for change in receipt["changes"]] == [True, True, False]


def test_a_rejected_run_lists_its_changes_for_those_who_may_read_it(runs, send, api, teammate):
    run = runs.run(workflow(send, gate("ask", assignees=["teammate"])))
    assert left(run) is None
    run.reject(client=api(teammate))
    assert (left(run), left(run, api(teammate))) == ([("send", 1, False)], None)


def test_an_upgrade_marks_the_runs_and_names_the_notices_that_are_stored(runs, send, hooks, later, tenant):
    runs.run(workflow(note("a", **UNDONE), boom("bad"), recovery="compensate", id="whole"))
    runs.run(workflow(note("a", **UNDONE), send, boom("bad"), recovery="compensate", id="part"))
    runs.run(workflow(gate("ask"), id="refused")).reject()
    runs.run(workflow(gate("ask", timeout=1), id="late"))
    later(seconds=2)
    hooks["undo a"] = refuse
    runs.run(workflow(note("a", **UNDONE), boom("bad"), recovery="compensate") | {"name": "Stuck"})
    try:
        call_command("migrate", "workflows", "0005", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)

    stored = Execution.rows.of(tenant.pk).order_by("pk")
    labels = ["Undone", "Partly undone", "Rejected", "Timed out", "Undo failed"]
    assert [run.status_label for run in stored] == labels
    assert Notice.rows.of(tenant.pk).get(kind="UNDO_FAILED").title == "Stuck"
