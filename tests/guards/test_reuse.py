"""Connections that are kept for the next request."""

import ctypes
import socket
import ssl
import struct
import sys
import threading
from contextlib import ExitStack
from time import monotonic

import pytest

from agent_platform import capacity, fair_share
from agent_platform.errors import PlatformError
from agent_platform.guards import connection, idle_connections, network, outbound, resolver, transport
from agent_platform.llm.calls import Purpose, chat, embed
from agent_platform.sending import checked_by
from tests.guards.test_outbound import redirect, resolving, verdict
from tests.interfaces.conftest import register
from tests.llm.support import logged
from tests.support.certificates import Authority
from tests.support.dsl import post, tool, workflow
from tests.support.provider import Provider, event
from tests.support.runs import meanwhile
from tests.support.servers import Answer, Hang, Raw, Reset, Server

__all__ = ["register"]

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
ENDINGS = pytest.mark.parametrize(
    "ending", [Raw(b""), Reset(), Raw(TIMED_OUT)], ids=["close", "reset", "408"]
)


@pytest.fixture(autouse=True)
def idle(monkeypatch):
    monkeypatch.setattr(idle_connections, "_CHECK_SECONDS", 0.02)
    monkeypatch.setattr(transport, "idle", own := idle_connections.IdleConnections())
    yield own
    own.close_all()


@pytest.fixture
def partner():
    with Server(keep_alive=True) as server:
        server.on("GET", "/", "here")
        yield server


@pytest.fixture
def tls_partner(tmp_path, monkeypatch):
    authority = Authority(tmp_path / "authority")
    context = ssl.create_default_context(cafile=authority.file)
    monkeypatch.setattr(transport, "_tls_context", lambda: context)
    with Server(authority.server_context(), keep_alive=True) as server:
        server.on("GET", "/", "here")
        yield server


@pytest.fixture
def provider():
    with Provider(keep_alive=True) as server:
        yield server


def send(url, method="GET", tenant=1, seconds=30, content=None, **headers):
    return outbound.send(
        method,
        outbound.parse_url(url),
        headers=headers,
        content=content,
        deadline=monotonic() + seconds,
        tenant_id=tenant,
        resendable=method != "POST",
    )


def failure(url, **options):
    with pytest.raises(PlatformError) as caught:
        send(url, **options)
    return caught.value


def used(server):
    """Which connection each request came on, numbered from 0."""
    ports = [request.port for request in server.requests]
    return [list(dict.fromkeys(ports)).index(port) for port in ports]


def go_deaf(server):
    """Have the server's side of each connection drop every packet, as a NAT does that has forgotten it."""
    reject_all, so_attach_filter = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0)), 26
    for each in server.connections:
        each.setsockopt(
            socket.SOL_SOCKET, so_attach_filter, struct.pack("HP", 1, ctypes.addressof(reject_all))
        )


def test_the_reads_of_a_tenants_runs_share_a_connection(runs, partner, register):
    register("crm", "GET /")
    steps = tool("a", "http_get", {"url": partner.url}), tool("b", "data_interface_query", {"code": "crm"})
    assert [runs.run(workflow(*steps, id=code)).status for code in ("one", "two")] == ["SUCCEEDED"] * 2
    assert used(partner) == [0, 0, 0, 0]


def test_a_connection_serves_one_tenant_and_carries_nothing_over(tls_partner):
    tls_partner.on("GET", "/", Answer(headers={"Set-Cookie": "session=1"}))
    send(tls_partner.url, Authorization="Bearer mine")
    for tenant in 2, 1, 2, None, None:
        send(tls_partner.url, tenant=tenant)
    assert used(tls_partner) == [0, 1, 0, 1, 2, 3]
    assert all({"Authorization", "Cookie"}.isdisjoint(each.headers) for each in tls_partner.requests[1:])


def test_a_reused_connection_does_not_delay_its_acknowledgements(partner, idle):
    for _request in range(10):
        send(partner.url)

    kept = idle.take(1, connection.Origin("127.0.0.1", outbound.parse_url(partner.url).port, None, False))
    with kept._socket as opened:
        assert not hasattr(socket, "TCP_QUICKACK") or opened.getsockopt(socket.SOL_TCP, socket.TCP_QUICKACK)


def test_a_connection_that_has_been_signed_in_is_not_kept(partner):
    send(partner.url, Authorization="Negotiate YII=")
    send(partner.url)
    assert used(partner) == [0, 1]


@pytest.mark.parametrize("kind", ["POST", "GET", "interface", "idempotent interface"])
def test_a_write_never_meets_a_stale_connection(runs, partner, register, kind):
    register("crm", "POST /", idempotent=kind == "idempotent interface")
    write = {
        "POST": post("write", partner.url),
        "GET": tool("write", "http_request", {"method": "GET", "url": partner.url}),
    }.get(kind, tool("write", "data_interface_invoke", {"code": "crm", "params": {}}))
    for method in "GET", "POST":
        partner.on(method, "/", lambda request: Reset() if used(partner).count(used(partner)[-1]) > 1 else {})
    assert runs.run(workflow(tool("read", "http_get", {"url": partner.url}), write)).status == "SUCCEEDED"
    assert used(partner) == [0, 1]


def test_a_write_takes_the_place_of_an_idle_connection(tls_partner, idle):
    tls_partner.on("POST", "/", lambda request: len(request.body))
    assert [send(tls_partner.url, "POST", content=b"x" * 3_000_000).body for _write in range(2)] == [3e6] * 2
    send(tls_partner.url)
    assert (used(tls_partner), idle._count) == ([0, 1, 1], 1)


def test_a_connection_that_the_server_has_closed_is_not_used(tls_partner):
    send(tls_partner.url)
    tls_partner.hang_up()
    assert (send(tls_partner.url).body, used(tls_partner)) == ("here", [0, 1])


@ENDINGS
def test_a_read_goes_again_if_the_server_closes_just_as_it_is_sent(partner, ending):
    partner.on("GET", "/", "first", ending, "second")
    assert [send(partner.url).body for _read in range(2)] == ["first", "second"]
    assert used(partner) == [0, 0, 1]


@pytest.mark.parametrize(
    ("answer", "connections"),
    [(Reset, [0, 0, 1]), (lambda: Raw(b"HTTP/1.1 2"), [0, 0]), (Hang, [0, 0])],
    ids=["only once", "not once a reply has begun", "not past the deadline"],
)
def test_other_failures_on_a_reused_connection_are_reported(partner, answer, connections):
    partner.on("GET", "/", "first", answer())
    send(partner.url)
    assert verdict(failure(partner.url, seconds=0.5)) == ("OUTBOUND_NO_ANSWER", True, False)
    assert used(partner) == connections


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux reports unconfirmed data.")
@pytest.mark.parametrize("kind", ["partner", "tls_partner"])
def test_a_read_gets_past_a_connection_that_was_dropped_in_silence(request, monkeypatch, kind):
    monkeypatch.setattr(transport, "ACKNOWLEDGEMENT_SECONDS", 0.1)
    server = request.getfixturevalue(kind)
    send(server.url)
    go_deaf(server)
    assert (send(server.url, seconds=10).body, used(server)) == ("here", [0, 1])


def test_a_slow_answer_is_not_taken_for_a_dropped_connection(partner, monkeypatch):
    monkeypatch.setattr(transport, "ACKNOWLEDGEMENT_SECONDS", 0.1)
    partner.on("GET", "/", "first", lambda request: threading.Event().wait(0.6) or "slow")
    assert ([send(partner.url).body for _read in range(2)], used(partner)) == (["first", "slow"], [0, 0])


@pytest.mark.parametrize(
    "answer",
    [
        Answer(b"x" * 500_000),
        Raw(OK[:-1], stays_open=True),
        Raw(OK + OK, stays_open=True),
        Raw(OK.replace(b"OK\r\n", b"OK\r\nConnection: close\r\n"), stays_open=True),
    ],
    ids=["too large", "late", "one too many", "closing"],
)
def test_no_request_gets_the_rest_of_anothers_reply(partner, settings, answer):
    settings.AGENT_MAX_VALUE_BYTES = 10_000
    partner.on("POST", "/", answer)
    send(partner.url, "POST", seconds=0.5)
    assert (send(partner.url).body, used(partner)) == ("here", [0, 1])


def test_redirects_failures_and_empty_replies_leave_the_connection_usable(partner):
    partner.on("GET", "/old", redirect(302, "/"))
    partner.on("HEAD", "/", "unsent")
    assert send(f"{partner.url}/old").body == "here"
    assert failure(f"{partner.url}/missing").code == "OUTBOUND_STATUS"
    assert (send(partner.url, "HEAD").body, send(partner.url).body) == ("", "here")
    assert used(partner) == [0] * 5


def test_the_check_before_sending_holds_on_a_reused_connection(partner):
    def refuse():
        raise LookupError

    send(partner.url)
    with checked_by(refuse), pytest.raises(LookupError):
        send(partner.url)
    assert len(partner.requests) == 1


def test_an_address_that_is_no_longer_allowed_is_refused_though_connected(partner, settings):
    send(partner.url)
    settings.AGENT_OUTBOUND_ALLOW = []
    assert (failure(partner.url).code, len(partner.requests)) == ("OUTBOUND_ADDRESS_REFUSED", 1)


def test_a_changed_dns_answer_is_checked_and_followed(partner, settings, monkeypatch):
    answers, url = ["127.0.0.1"], f"http://partner.test:{partner.port}/"
    resolving(monkeypatch, lambda: answers[-1])
    settings.AGENT_OUTBOUND_ALLOW = ["127.0.0.1"]
    monkeypatch.setattr(connection, "LOOK_UP_SECONDS", 0)
    send(url)
    send(url)
    answers.append("127.0.0.2")
    assert (failure(url).code, used(partner)) == ("OUTBOUND_ADDRESS_REFUSED", [0, 0])

    answers.append("127.0.0.1")
    settings.AGENT_OUTBOUND_ALLOW = ["127.0.0.1", "127.0.0.2"]
    send(url)
    answers.append("127.0.0.2")
    with socket.socket() as closed:
        closed.bind(("127.0.0.2", partner.port))
        assert (failure(url).code, used(partner)) == ("OUTBOUND_UNREACHABLE", [0, 0, 1])


def test_an_idle_connection_is_closed_after_a_while(monkeypatch):
    monkeypatch.setattr(idle_connections, "IDLE_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as server:
        with meanwhile(lambda: send(f"http://127.0.0.1:{server.getsockname()[1]}/")):
            theirs = server.accept()[0]
            theirs.recv(1000)
            theirs.sendall(OK)
        with theirs:
            theirs.settimeout(10)
            assert theirs.recv(1) == b""


def test_a_tenants_many_hosts_push_out_only_its_own_connections(partner, monkeypatch):
    monkeypatch.setattr(capacity, "idle_connections", lambda: 3)
    send(partner.url, tenant=2)
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(keep_alive=True)) for _server in range(4)]
        for server in *servers, *reversed(servers):
            failure(server.url)
    send(partner.url, tenant=2)
    assert [used(each) for each in (partner, *servers)] == [[0, 0], [0, 1], [0, 1], [0, 0], [0, 0]]


def test_a_call_does_not_wait_for_a_connection_that_hangs(partner, monkeypatch):
    monkeypatch.setattr(capacity, "idle_connections", lambda: 1)
    partner.on("GET", "/slow", hang := Hang())
    with meanwhile(lambda: send(f"{partner.url}/slow")):
        hang.wait()
        assert send(partner.url).body == "here"
        hang.release()


def test_silent_look_ups_hold_few_threads_and_leave_some_for_other_tenants(monkeypatch):
    released, asked, system = threading.Event(), [], socket.getaddrinfo

    def getaddrinfo(host, *args, **kwargs):
        asked.append(host)
        if host != "partner.test":
            released.wait()
        return system("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.setattr(resolver, "_slots", fair_share.Slots(3))
    with ExitStack() as stack:
        stack.callback(released.set)
        for host in "aabcd":
            with fair_share.charged_to(fair_share.Share(1)), pytest.raises(network.Unreachable):
                network.allowed_addresses(f"{host}.test", deadline=monotonic() + 0.05)
        with fair_share.charged_to(fair_share.Share(2)):
            assert network.allowed_addresses("partner.test") == ["127.0.0.1"]
        under_way = list(resolver._under_way.values())
    assert [each.result(10) for each in under_way] == [["127.0.0.1"]] * 2
    assert sorted(asked) == ["a.test", "b.test", "partner.test"]


def ask(user, **options):
    messages = [{"role": "user", "content": "Hello"}]
    return chat(user.identity(), messages, purpose=Purpose("node"), deadline=monotonic() + 30, **options).text


def test_chats_streams_and_embeddings_share_a_connection(owner, model, embedding_model, provider):
    events = event({"choices": [{"delta": {"content": "b"}, "finish_reason": "stop"}]}) + b"data: [DONE]\n\n"
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
    provider.reply("a", Raw(head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(events), events), stays_open=True))
    assert (ask(owner), ask(owner, on_delta=lambda kind, text: None)) == ("a", "b")
    embed(owner.identity(), ["c"], purpose=Purpose("node"), model=None, deadline=monotonic() + 30)
    assert used(provider) == [0, 0, 0]


@ENDINGS
def test_a_stale_connection_costs_a_model_call_nothing(owner, model, provider, ending):
    provider.reply("a", ending, "b")
    assert (ask(owner), ask(owner), used(provider)) == ("a", "b", [0, 0, 1])
    assert logged(model, "outcome", "total_tokens") == [("SUCCESS", 2)] * 2


def test_a_model_request_that_is_lost_later_is_on_the_record(owner, model, provider, monkeypatch):
    monkeypatch.setattr("agent_platform.llm.failover.BACKOFF_SECONDS", [0])
    monkeypatch.setattr("agent_platform.llm.provider._RESEND_SECONDS", 1e-9)
    provider.reply("a", Reset(), "b")
    assert (ask(owner), ask(owner)) == ("a", "b")
    assert logged(model, "error_code") == ["", "MODEL_NO_ANSWER", ""]
