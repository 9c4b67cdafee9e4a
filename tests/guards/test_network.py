import socket
from contextlib import ExitStack
from time import monotonic

import pytest
from django.db import connection

from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.guards.network import allowed_addresses, connect

# The tests' settings allow the first of these loopback addresses, and not the second.
ALLOWED, BARRED = "127.0.0.1", "127.0.0.2"


@pytest.fixture
def listen():
    with ExitStack() as stack:

        def open_one(address, port=0):
            server = stack.enter_context(socket.create_server((address, port)))
            server.setblocking(False)
            return server, server.getsockname()[1]

        yield open_one


@pytest.fixture
def dns(monkeypatch):
    """Each name's addresses, which are given once. No name goes to the system's resolver."""
    system, names = socket.getaddrinfo, {}

    def getaddrinfo(host, *args, **kwargs):
        if not (addresses := [host] if host in (ALLOWED, BARRED) else names.pop(host, None)):
            raise socket.gaierror("Name or service not known")
        return [entry for address in addresses for entry in system(address, *args, **kwargs)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return names


def failure(function, *args, **options):
    with pytest.raises(PlatformError) as caught:
        function(*args, **options)
    return caught.value


def was_called(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


def test_the_socket_carries_any_protocol_and_has_the_time_that_is_left(listen, dns):
    server, port = listen(ALLOWED)
    dns["mail.test"] = [ALLOWED]
    with connect("mail.test", port, deadline=monotonic() + 1000) as ours, server.accept()[0] as theirs:
        theirs.sendall(b"* OK\r\n")
        assert ours.recv(100) == b"* OK\r\n"
        assert 500 < ours.gettimeout() < 1000


def test_a_private_address_is_refused_unless_the_operator_gave_or_allowed_it(listen, dns, settings):
    server, port = listen(BARRED)
    dns["db.test"] = [BARRED]
    for host in BARRED, "db.test":
        error = failure(connect, host, port)
        assert (error.code, error.retryable) == ("OUTBOUND_ADDRESS_REFUSED", False)
        assert host in error.message and "AGENT_OUTBOUND_ALLOW" in error.message
    assert not was_called(server)

    connect(BARRED, port, trusted=True).close()
    settings.AGENT_OUTBOUND_ALLOW, dns["db.test"] = ["db.test"], [BARRED]
    connect("db.test", port).close()
    assert was_called(server) and was_called(server)


def test_every_address_of_a_name_is_checked(listen, dns):
    allowed, port = listen(ALLOWED)
    barred, _port = listen(BARRED, port)
    dns["first.test"] = dns["second.test"] = [BARRED, ALLOWED]
    assert allowed_addresses("first.test") == [ALLOWED]
    connect("second.test", port).close()
    assert (was_called(allowed), was_called(barred)) == (True, False)


def test_an_address_that_is_down_gives_way_to_the_next(listen, dns):
    server, port = listen(ALLOWED)
    dns["db.test"] = [BARRED, ALLOWED]
    with socket.socket() as not_listening:
        not_listening.bind((BARRED, port))
        connect("db.test", port, trusted=True).close()
    assert was_called(server)


def test_a_name_is_read_as_a_browser_reads_it(dns):
    dns["xn--strae-oqa.test"] = dns["::ffff:127.0.0.1"] = [ALLOWED]
    assert allowed_addresses("straße.test") == allowed_addresses("[::ffff:127.0.0.1]") == [ALLOWED]


def test_a_host_that_cannot_be_reached_is_named_with_the_cause_and_may_be_retried(listen, dns):
    server, port = listen(ALLOWED)
    late, unknown = failure(connect, ALLOWED, port, deadline=monotonic()), failure(connect, "gone.test", port)
    assert not was_called(server)
    server.close()
    refused = failure(connect, ALLOWED, port)

    assert "the time ran out" in late.message
    assert "gone.test cannot be reached: Name or service not known" in unknown.message
    assert f"{ALLOWED}:{port} cannot be reached" in refused.message
    for error in late, unknown, refused:
        assert (error.code, error.retryable, error.in_doubt) == ("OUTBOUND_UNREACHABLE", True, False)


@pytest.mark.parametrize(
    "host",
    ["", " a.test", "a.test\0", "a.test:993", "imap://me:secret@a.test", "/a/b", "a,b", "\ud800", "[a"],
)
def test_what_is_no_host_is_refused_without_being_repeated(dns, host):
    error = failure(allowed_addresses, host)
    assert (error.code, "secret" in error.message) == ("OUTBOUND_REQUEST_INVALID", False)


@pytest.mark.parametrize("port", [0, -1, 65536])
def test_what_is_no_port_is_refused(dns, port):
    assert f"no port {port}" in failure(connect, "gone.test", port).message


def test_a_pooled_database_connection_is_not_held_meanwhile(tenant):
    lender = pool.Pool(1, 1)
    connection.close()
    with pool.borrowing(lender):
        connection.ensure_connection()
        assert not lender.has_room()
        allowed_addresses(ALLOWED)
        assert lender.has_room()
    lender.close_idle()
