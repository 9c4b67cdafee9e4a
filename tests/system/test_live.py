"""Following a run on a real server: server-sent events, `?wait=` and the WebSocket."""

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests.support.dsl import boom, echo, gate, tool, workflow
from tests.support.installation import PASSWORD
from tests.support.runs import RUNS, Run
from tests.support.servers import Hang
from tests.system.remote import log_in, settled, socket, until


@pytest.fixture
def admin(installation):
    return installation.admin


@pytest.fixture
def slow(installation, partner):
    """Publishes `slow`, whose second step lasts until this is released."""
    partner.on("GET", "/slow", hang := Hang({"slow": True}))
    fetch = tool("fetch", "http_get", {"url": f"{partner.url}/slow"})
    installation.runs.publish(workflow(echo("first"), fetch, gate("ask"), echo("last", "名 🙂"), id="slow"))
    return hang


def outline(events):
    return [" ".join(filter(None, [each["type"], each.get("path"), each["status"]])) for each in events]


def approval(execution_id, waits):
    return {"executionId": execution_id, "waitId": waits[0]["id"], "feedback": {"hitl_approved": True}}


def history(client, execution_id, **options):
    """A whole `execution/stream`, after its META."""
    with client.stream("GET", RUNS + "execution/stream", id=execution_id, **options) as events:
        until(events, type="META")
        return list(events)


def without_ids(events):
    return [{key: value for key, value in event.items() if key != "id"} for event in events]


def test_run_stream_and_resume_stream_tell_each_step_as_it_ends(admin, slow):
    with admin.stream("POST", RUNS + "run-stream", {"code": "slow"}) as events:
        meta, *before = until(events, path="first")
        slow.release()
        before += events
    assert (meta["type"], meta["workflowCode"]) == ("META", "slow")
    assert outline(before) == [
        "NODE first SUCCESS",
        "NODE fetch SUCCESS",
        "NODE ask RUNNING",
        "INTERRUPTED INTERRUPTED",
    ]

    execution_id = meta["executionId"]
    with admin.stream("POST", RUNS + "resume-stream", approval(execution_id, before[-1]["waits"])) as events:
        meta, *after = events
    assert meta["type"] == "META"
    assert outline(after) == ["NODE ask SUCCESS", "NODE last SUCCESS", "DONE SUCCEEDED"]
    assert after[1]["writes"] == {"last": "名 🙂"}
    assert after[2]["state"] == Run(admin, execution_id).state
    assert history(admin, execution_id) == before + after


def test_the_stream_of_a_failing_run_ends_with_the_error(installation, admin):
    installation.runs.publish(workflow(boom("fails"), id="failing"))
    with admin.stream("POST", RUNS + "run-stream", {"code": "failing"}) as events:
        _meta, *told = events
    assert outline(told) == ["NODE fails FAILURE", "ERROR FAILED"]
    assert "boom" in told[-1]["errorMsg"]


def test_a_client_that_leaves_midway_and_comes_back_misses_and_repeats_nothing(admin, slow, partner):
    with admin.stream("POST", RUNS + "run-stream", {"code": "slow"}) as events:
        meta, *seen = until(events, path="first")
        slow.wait()
    run = Run(admin, meta["executionId"])
    slow.release()
    assert settled(run)["suspendNode"] == "ask"

    seen += history(admin, run.id, last_event_id=seen[-1]["id"])
    assert [event.get("path") for event in seen] == ["first", "fetch", "ask", None]
    assert seen == history(admin, run.id)
    assert history(admin, run.id, last_event_id=seen[-1]["id"]) == []
    assert len(partner.requests) == 1


def test_wait_answers_when_its_time_is_up_or_the_run_can_only_wait_or_has_ended(admin, slow):
    started = admin.post(RUNS + "run", {"code": "slow"}, wait=0.2).ok()
    assert started["status"] in ("CREATED", "RUNNING")

    slow.release()
    waiting = admin.get(RUNS + "execution/get", id=started["id"], wait=60).ok()
    assert waiting["status"] == "INTERRUPTED"

    ended = admin.post(RUNS + "resume", approval(started["id"], waiting["waits"]), wait=60).ok()
    assert (ended["status"], ended["state"]["last"]) == ("SUCCEEDED", "名 🙂")
    assert admin.post(RUNS + "run", {"code": "slow"}, wait=60).ok()["suspendNode"] == "ask"


@pytest.mark.parametrize("by", ["token", "session"])
def test_the_socket_carries_the_streams_events_and_stays_open_through_a_wait(installation, admin, slow, by):
    origin = installation.url if by == "session" else None
    headers = log_in(origin, "acme-admin", PASSWORD) if origin else admin.credentials
    run = installation.runs.start("slow")
    address = f"{installation.url}/ws/workflow/execution/{run.id}"

    with socket(address, headers, origin) as events:
        meta, *told = until(events, path="first")
        slow.release()
        told += until(events, type="INTERRUPTED")
        admin.post(RUNS + "resume", approval(run.id, told[-1]["waits"])).ok()
        told += until(events, type="DONE")
    streamed = history(admin, run.id)
    assert (meta["type"], meta["executionId"]) == ("META", run.id)
    assert told == without_ids(streamed)

    with socket(f"{address}?after={streamed[1]['id']}", headers, origin) as events:
        assert until(events, type="DONE")[1:] == told[2:]


def test_the_socket_refuses_those_who_may_not_see_the_run_and_other_sites(installation, admin):
    url = installation.url
    run = installation.runs.start(workflow(echo("secret"), id="private"))
    address = f"{url}/ws/workflow/execution/{run.id}"
    session = log_in(url, "acme-admin", PASSWORD)

    def status(headers, origin=None, query=""):
        try:
            with socket(address + query, headers, origin):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code

    assert status(admin.credentials) == status(session, url) == 101
    statuses = {
        "no credentials": status({}),
        "a mistyped token": status({"Authorization": "Bearer mistyped"}),
        "a member's token": status(installation.teammate.credentials),
        "a member's token, for its progress": status(installation.teammate.credentials, query="/progress"),
        "a member's session": status(log_in(url, "teammate", PASSWORD), url),
        "another tenant's token": status(installation.outsider.credentials),
        "another tenant's session": status(log_in(url, "other-admin", PASSWORD), url),
        "another site": status(session, "https://elsewhere.example"),
        "another port of this host": status(session, "http://127.0.0.1"),
        "a position that is no number": status(admin.credentials, query="?after=last"),
    }
    assert statuses == dict.fromkeys(statuses, 403)


def test_the_progress_socket_begins_where_the_run_stands_and_closes_when_it_is_deleted(installation, admin):
    run = installation.runs.start(workflow(echo("a"), gate("ask"), id="short_lived"))
    definition_id = settled(run)["workflowDefId"]

    with socket(f"{installation.url}/ws/workflow/execution/{run.id}/progress", admin.credentials) as events:
        assert [node["state"] for node in next(events)["nodes"]] == ["success", "waiting"]
        admin.post("/agent/workflow-def/force-delete", id=definition_id).ok()
        with pytest.raises(ConnectionClosedError, match="4404"):
            list(events)
