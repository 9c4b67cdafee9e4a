"""The real web server, on a thread of this process: its bounds, and clients that wait, stall or leave."""

import json
import socket
import sys
import threading
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPResponse

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from agent_platform import capacity, fair_share, pubsub, threads
from agent_platform.api import callers, model_streams, turns
from agent_platform.db import pool
from agent_platform.fair_share import Share
from agent_platform.serving import connection, handler, places, web
from agent_platform.tenancy.tokens import issue_token
from tests.support.dsl import echo, event, gate, tool, workflow
from tests.support.runs import DEFINITIONS, RUNS, work
from tests.support.servers import Hang
from tests.support.worker import eventually
from workflows.api import executions as routes
from workflows.executions import watching
from workflows.executions.progress import ProgressTracker
from workflows.models import Definition, Execution

CLIENTS = 64
PLACES_OF_ONE = 43
"""Of the 48 that tenants share, 5 are reserved."""
BUDGETS = places._all_holdings, turns._threads, model_streams._holdings
HOOK = {"path": "quote", "authType": "token", "secret": "s3cret-s3cret-s3cret", "respondVar": "reply"}


class Site:
    def __init__(self, server, port, stack):
        self.server, self.port, self._stack = server, port, stack

    def open(self, text=""):
        client = self._stack.enter_context(socket.create_connection(("127.0.0.1", self.port), timeout=30))
        client.sendall(text.encode())
        return client

    def send(self, path, headers=None, body=None):
        """Send a request, and return its socket without waiting for the reply."""
        content = "" if body is None else json.dumps(body)
        return self.open(head(path, headers, None if body is None else len(content)) + content)

    def ask(self, path, headers=None, body=None):
        with closing(self.send(path, headers, body)) as client:
            return reply_on(client)

    def socket(self, run, headers):
        address = f"ws://127.0.0.1:{self.port}/ws/workflow/execution/{run.id}/progress"
        return self._stack.enter_context(connect(address, additional_headers=headers, proxy=None))


def head(path, headers=None, length=None):
    content = {} if length is None else {"Content-Type": "application/json", "Content-Length": length}
    lines = [
        f"{name}: {value}\r\n" for name, value in {"Host": "localhost", **content, **(headers or {})}.items()
    ]
    return f"{'POST' if content else 'GET'} {path} HTTP/1.1\r\n{''.join(lines)}\r\n"


def reply_on(client):
    with HTTPResponse(client) as reply:
        reply.begin()
        reply.envelope = json.loads(reply.read())
    return reply


def places_held():
    return sum(each.total for each in places._all_holdings())


def threads_held():
    return turns._threads().holdings.total


def bearer(user):
    return {"Authorization": f"Bearer {issue_token(user)}"}


@pytest.fixture
def site(runs, monkeypatch, settings, caplog):
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "localhost", "127.0.0.1"]
    monkeypatch.setattr(capacity, "web_clients", lambda: CLIENTS)
    monkeypatch.setattr(web, "REQUEST_GRACE_SECONDS", 0)
    monkeypatch.setattr(watching, "POLL_SECONDS", 0.05)
    for budget in BUDGETS:
        budget.cache_clear()
    places._warned.clear()
    ready = threading.Event()
    with web.listen("127.0.0.1", 0) as listener:
        server = web.Server(listener, ready.set)
        thread = threads.start("web", server.run, inherit=False)
        assert ready.wait(30)
        with ExitStack() as stack:
            yield Site(server, listener.getsockname()[1], stack)
        server.should_exit = True
        thread.join(30)
    eventually(lambda: (places_held(), threads_held()) == (0, 0))
    assert [each.message for each in caplog.get_records("call") if each.levelname == "ERROR"] == []
    turns.connections.close_idle()
    for budget in BUDGETS:
        budget.cache_clear()


@pytest.fixture
def stuck(monkeypatch):
    """Makes `workflow/event` wait on its thread until `released` is set. `shares` has whose each was."""

    class Stuck:
        released, shares = threading.Event(), []

    def send_event(*_args):
        Stuck.shares.append(fair_share.current())
        pool.release()
        return int(Stuck.released.wait(30))

    monkeypatch.setattr(routes.executions, "send_event", send_event)
    yield Stuck
    Stuck.released.set()


def test_a_delivery_that_waits_holds_no_thread_and_gets_its_answer_with_all_headers(site, runs, owner):
    trigger = {"type": "trigger.webhook", "config": HOOK}
    runs.publish(workflow(event("reply", "quote", timeout=60), trigger=trigger))
    client = site.send("/agent/webhook/quote", {"X-Webhook-Token": HOOK["secret"]}, {})
    eventually(Execution.rows.of(owner.tenant_id).exists)
    work()
    eventually(lambda: (places_held(), threads_held()) == (1, 0))

    runs.send("quote", 7)

    reply = reply_on(client)
    assert (reply.status, reply.envelope) == (200, 7)
    assert reply.headers["X-Execution-Id"] and reply.headers["X-Content-Type-Options"] == "nosniff"


def test_a_tenant_with_too_much_open_is_refused_and_others_are_served(site, runs, owner, outsider, caplog):
    run, mine = runs.start(workflow(echo("a"))), bearer(owner)
    poll = f"{RUNS}execution/get?id={run.id}&wait=60"
    polls = [site.send(poll, mine) for _poll in range(PLACES_OF_ONE)]
    eventually(lambda: len(watching._watchers) == PLACES_OF_ONE)

    refused = site.ask(poll, mine)
    with pytest.raises(InvalidStatus, match="429"):
        site.socket(run, mine)

    assert (refused.status, refused.envelope["error"]) == (429, "TOO_MANY_REQUESTS")
    assert refused.headers["Retry-After"] == "2"
    assert caplog.text.count(f"Tenant {owner.tenant_id} has too many requests open") == 1
    assert site.ask(RUNS + "execution/page", bearer(outsider)).status == site.ask("/healthz").status == 200
    work()
    assert {reply_on(client).envelope["data"]["status"] for client in polls} == {"SUCCEEDED"}


def test_requests_that_hang_leave_threads_for_others_and_the_rest_queue_only_so_long(
    site, stuck, owner, outsider, monkeypatch
):
    mine, size = bearer(owner), capacity.request_threads()
    hanging = [site.send(RUNS + "event", mine, {"eventKey": "k"}) for _each in range(size - 2)]
    eventually(lambda: len(stuck.shares) == size - 2)
    with monkeypatch.context() as patch:
        patch.setattr(handler, "QUEUE_SECONDS", 0.1)
        refused = site.ask(RUNS + "event", mine, {"eventKey": "k"})

    assert (refused.status, refused.envelope["error"], refused.headers["Retry-After"]) == (
        503,
        "SERVER_BUSY",
        "2",
    )
    assert site.ask(RUNS + "execution/page", bearer(outsider)).status == site.ask("/healthz").status == 200
    stuck.released.set()
    assert {reply_on(client).status for client in hanging} == {200}
    assert stuck.shares == [Share(owner.tenant_id)] * (size - 2)


def test_of_queued_requests_whose_clients_leave_only_a_delivery_is_served(site, runs, owner):
    runs.publish(workflow(echo("reply"), trigger={"type": "trigger.webhook", "config": HOOK}))
    slots, executions = turns._threads(), Execution.rows.of(owner.tenant_id)
    slots.resize(0)
    delivery = site.send("/agent/webhook/quote", {"X-Webhook-Token": HOOK["secret"]}, {})
    page = site.send(RUNS + "execution/page", bearer(owner))
    eventually(lambda: slots.queued == 2)

    delivery.close()
    page.close()
    eventually(lambda: (len(site.server.server_state.connections), places_held()) == (0, 1))
    slots.resize(capacity.request_threads())

    eventually(lambda: places_held() == 0)
    assert executions.count() == 1


def test_only_a_proven_credential_queues_in_a_tenants_share(site, runs, owner, monkeypatch):
    runs.publish(
        workflow(echo("a"), trigger={"type": "trigger.webhook", "config": HOOK | {"respondVar": None}})
    )
    recognise, tenants = callers.recognise, []
    monkeypatch.setattr(
        callers, "recognise", lambda request: tenants.append((share := recognise(request)).tenant) or share
    )

    def queued_as(*request):
        site.ask(*request)
        return tenants[-1]

    wrong, right = ({"X-Webhook-Token": token} for token in ("guess", HOOK["secret"]))
    hooks = [queued_as("/agent/webhook/quote", headers, {}) for headers in (wrong, right, wrong)]
    mine = bearer(owner)
    before = [queued_as(RUNS + "wait/todo", mine) for _twice in range(2)]
    owner.tokens.all().delete()
    after = [queued_as(RUNS + "wait/todo", mine) for _twice in range(2)]

    assert hooks == [None, owner.tenant_id, None]
    assert before + after == [None, owner.tenant_id, owner.tenant_id, None]


def test_a_webhooks_owner_is_told_of_deliveries_that_found_no_room(site, runs, owner):
    runs.publish(workflow(echo("reply"), trigger={"type": "trigger.webhook", "config": HOOK}))
    delivery = "/agent/webhook/quote", {"X-Webhook-Token": HOOK["secret"]}, {}
    for _delivery in range(PLACES_OF_ONE):
        site.send(*delivery)
    eventually(lambda: len(watching._watchers) == PLACES_OF_ONE)

    assert site.ask(*delivery).status == 429

    eventually(Definition.rows.of(owner.tenant_id).filter(trigger_skip_reason__contains="at once").exists)
    assert Execution.rows.of(owner.tenant_id).count() == PLACES_OF_ONE


def test_requests_that_compute_keep_their_turns_and_threads_switch_sooner_meanwhile(site, owner, monkeypatch):
    mine, usual, begun, done = bearer(owner), sys.getswitchinterval(), [], threading.Event()

    def compute(*_args):
        begun.append(1)
        while not done.is_set():
            pass
        return 0

    site.ask(RUNS + "wait/todo", mine)
    monkeypatch.setattr(routes.executions, "send_event", compute)
    monkeypatch.setattr(turns, "WAITING_SECONDS", 0.2)
    clients = [site.send(RUNS + "event", mine, {"eventKey": "k"}) for _each in range(6)]
    try:
        eventually(lambda: len(turns._computing) >= 3)
        assert (len(begun), site.ask("/healthz").status, sys.getswitchinterval() < usual) == (3, 200, True)
    finally:
        done.set()

    assert {reply_on(client).status for client in clients} == {200}
    assert sys.getswitchinterval() == usual


def test_clients_that_only_occupy_connections_make_way_but_a_members_upload_does_not(site, owner):
    mine, body = bearer(owner), b'{"eventKey": "k"}'
    site.ask(RUNS + "wait/todo", mine)
    upload = site.open(head(RUNS + "event", mine, len(body)))
    eventually(lambda: places_held() == 1)
    beginnings = ["", "GET /heal", head("/agent/webhook/any", length=10)]
    idlers = [site.open(beginnings[number % 3]) for number in range(3 * CLIENTS)]

    assert site.ask("/healthz").status == 200
    assert len(site.server.server_state.connections) <= CLIENTS + 2 * web.ACCEPTS_AT_ONCE
    assert [reply_on(client).headers["Retry-After"] for client in idlers[:3]] == ["2"] * 3
    upload.sendall(body)
    assert reply_on(upload).status == 200


def test_clients_that_stall_or_trickle_are_dropped_and_a_slow_upload_is_not(site, owner, monkeypatch):
    monkeypatch.setattr(connection, "STALL_SECONDS", 1)
    mine, post = bearer(owner), head(RUNS + "event", length=9999)
    stalled = [site.open(text) for text in ("", "GET /heal", post + "{")]
    trickling = [site.open("GET /healthz HTTP/1.1\r\nX: "), site.open(post)]
    upload, body = (
        site.open(
            head(RUNS + "event", {**mine, "Transfer-Encoding": "chunked"}, 0).replace(
                "Content-Length: 0\r\n", ""
            )
        ),
        b" " * 100,
    )

    while len(site.server.server_state.connections) != 1:
        for client in trickling:
            with suppress(OSError):
                client.send(b"x")
        upload.sendall(b"64\r\n" + body + b"\r\n")
        time.sleep(0.05)
    upload.sendall(b'11\r\n{"eventKey": "k"}\r\n0\r\n\r\n')

    assert [reply_on(client).envelope["error"] for client in stalled] == ["REQUEST_TIMEOUT"] * 3
    assert reply_on(upload).status == 200


def test_a_client_that_never_reads_its_reply_is_dropped(site, owner, monkeypatch):
    monkeypatch.setattr(connection, "UNREAD_SECONDS", 0)
    monkeypatch.setattr(routes.executions, "send_event", lambda *_args: routes.HttpResponse(bytes(2**25)))
    site.send(RUNS + "event", bearer(owner), {"eventKey": "k"})

    eventually(lambda: site.server.server_state.connections)
    eventually(lambda: not site.server.server_state.connections)


def test_endless_headers_are_refused(site):
    reply = reply_on(site.open("GET /healthz HTTP/1.1\r\nX: " + "x" * 2**20))

    assert (reply.status, reply.envelope["error"]) == (431, "HEADERS_TOO_LARGE")


def test_a_request_at_work_is_never_told_that_nothing_was_done(site, stuck, owner):
    client = site.send(RUNS + "event", bearer(owner), {"eventKey": "k"})
    eventually(lambda: stuck.shares)

    client.sendall(head("/healthz").encode() * (connection.MAX_PIPELINED + 1))

    assert client.recv(1000) == b""


def test_all_that_a_client_held_is_free_once_it_leaves(site, runs, owner, partner):
    partner.on("GET", "/slow", slow := Hang())
    run, mine = runs.start(workflow(echo("a"))), bearer(owner)
    stream = f"{RUNS}execution/stream?id={run.id}"
    trial = {
        "dsl": workflow(tool("slow", "http_get", {"url": f"{partner.url}/slow"}) | {"timeoutSeconds": 100})
    }
    clients = [
        site.send(stream, mine),
        site.open(head(stream, mine) + head("/healthz")),
        site.send(f"{RUNS}execution/get?id={run.id}&wait=60", mine),
        site.socket(run, mine),
        site.send(DEFINITIONS + "sandbox-stream", mine, trial),
    ]
    slow.wait()
    eventually(lambda: (len(watching._watchers), places_held(), threads_held()) == (4, 5, 1))

    for client in clients:
        client.close()

    eventually(lambda: (len(watching._watchers), places_held(), threads_held()) == (0, 0, 0))


def test_a_progress_socket_reads_nothing_while_idle_and_notices_a_change_whose_nudge_is_lost(
    site, runs, owner, monkeypatch
):
    run, reads, polls = runs.run(workflow(gate("ask"))), [], []
    read, compare = ProgressTracker.read, watching._compare
    monkeypatch.setattr(ProgressTracker, "read", lambda tracker: reads.append(1) or read(tracker))
    monkeypatch.setattr(watching, "_compare", lambda *args: polls.append(compare(*args)))
    monkeypatch.setattr(pubsub, "_call_listeners", lambda _topic: None)
    progress = site.socket(run, bearer(owner))
    assert json.loads(progress.recv(30))["waitCount"] == 1

    eventually(lambda: len(polls) > 15)
    assert len(reads) <= 2
    run.approve()

    while json.loads(progress.recv(4))["execution"]["status"] != "SUCCEEDED":
        pass


def test_a_tenant_has_only_so_many_replies_written_at_once(site, owner, outsider, api, provider):
    released, question = threading.Event(), {"content": "Hello"}
    with fair_share.charged_to(Share(owner.tenant_id)):
        for _reply in range(capacity.model_streams() - 2):
            model_streams.check_room()
            model_streams.start("reply", released.wait)

    refused = api(owner).post("/agent/assistant/send-stream", question)
    with fair_share.charged_to(Share(outsider.tenant_id)):
        model_streams.check_room()
    released.set()

    assert (refused.status, refused.error, refused.response["Retry-After"]) == (429, "TOO_MANY_REQUESTS", "5")
    eventually(lambda: model_streams._holdings().total == 0)
