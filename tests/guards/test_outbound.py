import gzip
import socket
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from time import monotonic

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agent_platform.errors import PlatformError
from agent_platform.guards import outbound, transport
from tests.support.servers import Answer, Hang, Raw, Reset, Server

HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n"
GZIP = {"Content-Encoding": "gzip"}


def send(method, url, seconds=30, content=None):
    url = outbound.parse_url(url)
    return outbound.send(method, url, headers={}, content=content, deadline=monotonic() + seconds)


def failure(method, url, seconds=30):
    with pytest.raises(PlatformError) as caught:
        send(method, url, seconds)
    return caught.value


def verdict(error):
    return error.code, error.retryable, error.in_doubt


def redirect(status, location):
    return Answer(status=status, headers={"Location": location})


def resolving(monkeypatch, look_up):
    """Answers for the name partner.test. Addresses still go to the system."""
    system = socket.getaddrinfo

    def getaddrinfo(host, *args, **kwargs):
        return system(look_up() if host == "partner.test" else host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.fixture
def tls_partner(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=partner"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "partner.pem").write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "partner.pem")
    with Server(context) as server:
        server.on("POST", "/", "sealed")
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "partner.test", "2130706433", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_by_any_name_unless_allowed(partner, settings, monkeypatch, host):
    resolving(monkeypatch, lambda: "127.0.0.1")
    settings.AGENT_OUTBOUND_ALLOW = []
    error = failure("POST", f"http://{host}:{partner.port}/")
    assert verdict(error) == ("OUTBOUND_ADDRESS_REFUSED", False, False)
    assert "AGENT_OUTBOUND_ALLOW" in error.message
    assert partner.requests == []


def test_a_name_is_resolved_once_so_the_checked_address_is_the_one_connected_to(partner, monkeypatch):
    answers = ["127.0.0.1"]
    resolving(monkeypatch, answers.pop)
    partner.on("GET", "/", "here")
    assert send("GET", f"http://partner.test:{partner.port}/").body == "here"
    assert partner.requests[0].headers["Host"] == f"partner.test:{partner.port}"


def test_each_redirect_is_checked(partner, settings, monkeypatch):
    resolving(monkeypatch, lambda: "127.0.0.1")
    settings.AGENT_OUTBOUND_ALLOW = ["partner.test"]
    partner.on("GET", "/", redirect(302, f"{partner.url}/inner"))
    assert failure("GET", f"http://partner.test:{partner.port}/").code == "OUTBOUND_ADDRESS_REFUSED"
    assert [request.path for request in partner.requests] == ["/"]


@pytest.mark.parametrize(("location", "requests"), [("/", 6), ("ftp://partner.test/", 1), ("http://[", 1)])
def test_a_redirect_that_leads_nowhere_is_an_error(partner, location, requests):
    partner.on("GET", "/", redirect(302, location))
    assert verdict(failure("GET", partner.url)) == ("OUTBOUND_REDIRECT_INVALID", False, False)
    assert len(partner.requests) == requests


def test_a_write_is_sent_again_only_where_the_redirect_asks_for_that(partner):
    partner.on("POST", "/old", redirect(307, "/new"), redirect(301, "/new"))
    partner.on("POST", "/new", redirect(303, "/receipt"))
    assert send("POST", f"{partner.url}/old", content=b"x").headers["location"] == "/receipt"
    assert f"moved to {partner.url}/new" in failure("POST", f"{partner.url}/old").message
    assert [(each.path, each.body) for each in partner.requests] == [
        ("/old", b"x"),
        ("/new", b"x"),
        ("/old", b""),
    ]


def test_proxies_netrc_and_cookies_play_no_part(partner, closed_url, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    for name, value in {"http_proxy": closed_url, "no_proxy": "", "NETRC": str(tmp_path / "netrc")}.items():
        monkeypatch.setenv(name, value)
    partner.on("GET", "/", Answer(headers={"Set-Cookie": "session=1"}))
    send("GET", partner.url)
    send("GET", partner.url)
    assert {"Authorization", "Cookie"}.isdisjoint(partner.requests[1].headers)


@pytest.mark.parametrize(
    ("status", "retryable"), [(400, False), (404, False), (408, True), (429, True), (500, True), (503, True)]
)
def test_a_failing_status_is_definite_and_shows_the_start_of_the_body(partner, status, retryable):
    partner.on("POST", "/", Answer(b"out of stock" + b"." * 5000, status))
    error = failure("POST", f"{partner.url}/?token=private")
    assert verdict(error) == ("OUTBOUND_STATUS", retryable, False)
    assert f"{partner.url}/ answered {status}: out of stock" in error.message
    assert (len(error.message) < 700, len(partner.requests)) == (True, 1)


def test_a_failing_status_counts_even_when_its_body_breaks_off(partner):
    partner.on("POST", "/", Raw(HEAD.replace(b"200 OK", b"400 Bad")))
    assert verdict(failure("POST", partner.url)) == ("OUTBOUND_STATUS", False, False)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    "answer",
    [Hang, Reset, lambda: Raw(b""), lambda: Raw(b"HTTP/1.1 200 OK\r\nX-Slow: ", drip=b"a")],
    ids=["silence", "reset", "close", "dripping headers"],
)
def test_no_answer_leaves_a_write_in_doubt(partner, method, answer):
    partner.on(method, "/", answer())
    assert verdict(failure(method, partner.url, 0.5)) == ("OUTBOUND_NO_ANSWER", True, method == "POST")
    assert len(partner.requests) == 1


def test_a_refusal_that_comes_before_the_end_of_the_body_is_read():
    def refuse():
        with server.accept()[0] as client:
            client.recv(1)
            client.sendall(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(PlatformError) as caught:
        threading.Thread(target=refuse).start()
        send("POST", f"http://127.0.0.1:{server.getsockname()[1]}/", content=b"x" * 30_000_000)
    assert (caught.value.code, caught.value.in_doubt) == ("OUTBOUND_STATUS", False)


def test_a_write_that_never_left_is_not_in_doubt(partner, closed_url, monkeypatch):
    def unknown():
        raise socket.gaierror("Name or service not known")

    resolving(monkeypatch, unknown)
    for url, seconds in [(closed_url, 30), ("http://partner.test/", 30), (partner.url, 0)]:
        assert verdict(failure("POST", url, seconds)) == ("OUTBOUND_UNREACHABLE", True, False)
    assert partner.requests == []


def test_the_deadline_holds_against_a_silent_resolver(monkeypatch):
    released = threading.Event()
    resolving(monkeypatch, lambda: released.wait() and "127.0.0.1")
    error = failure("POST", "http://partner.test/", 0.05)
    released.set()
    assert verdict(error) == ("OUTBOUND_UNREACHABLE", True, False)


def test_an_unknown_certificate_stops_the_request_before_it_is_sent(tls_partner):
    error = failure("POST", tls_partner.url)
    assert (error.in_doubt, "certificate" in error.message, tls_partner.requests) == (False, True, [])


def test_a_trusted_certificate_must_also_name_the_host(tls_partner, tmp_path, monkeypatch):
    monkeypatch.setattr(
        transport, "_tls_context", lambda: ssl.create_default_context(cafile=tmp_path / "partner.pem")
    )
    resolving(monkeypatch, lambda: "127.0.0.1")
    assert send("POST", tls_partner.url, content=b"x" * 100_000).body == "sealed"
    assert "mismatch" in failure("POST", f"https://partner.test:{tls_partner.port}/").message


@pytest.mark.parametrize(
    ("answer", "code", "retryable"),
    [
        (Raw(HEAD + b"half"), "OUTBOUND_REPLY_BROKEN", True),
        (Raw(HEAD, drip=b"a"), "OUTBOUND_REPLY_BROKEN", True),
        (Answer(b"not gzip", headers=GZIP), "OUTBOUND_REPLY_BROKEN", True),
        (Answer(b"x" * 10_001), "LIMIT_EXCEEDED", False),
        (Answer(b"\0" * 5000), "LIMIT_EXCEEDED", False),
        (Answer(gzip.compress(b"x" * 5_000_000), headers=GZIP), "LIMIT_EXCEEDED", False),
        (Raw(b"HTTP/1.1 200 OK\r\n\r\n", drip=b"x" * 20_000), "LIMIT_EXCEEDED", False),
        (Answer(b"[" * 100 + b"]" * 100), "LIMIT_EXCEEDED", False),
        (Answer(b"\x89PNG"), "OUTBOUND_REPLY_NOT_TEXT", False),
    ],
    ids=["cut", "dripping", "corrupt", "large", "large as JSON", "compressed", "endless", "deep", "binary"],
)
def test_an_unreadable_reply_fails_a_read_but_not_a_write(partner, settings, answer, code, retryable):
    settings.AGENT_MAX_VALUE_BYTES = 10_000
    partner.on("GET", "/", answer)
    partner.on("POST", "/", answer)
    error = failure("GET", partner.url, 0.5)
    assert verdict(error) == (code, retryable, False)
    written = send("POST", partner.url, 0.5)
    assert (written.status, written.body, written.unread) == (200, None, error.message)


@pytest.mark.parametrize(
    ("answer", "body"),
    [
        (Answer(gzip.compress(b'{"a":1}'), headers=GZIP), {"a": 1}),
        (Answer(b'\xef\xbb\xbf{"a":1}', headers={"Content-Type": "application/problem+json"}), {"a": 1}),
        (Answer("张".encode("gbk"), headers={"Content-Type": "text/plain; charset=gbk"}), "张"),
        (Answer(b'{"a":NaN}', headers={"Content-Type": "application/json"}), '{"a":NaN}'),
        (Answer(b"007"), "007"),
        (Answer(status=204), ""),
    ],
)
def test_a_body_is_json_where_it_can_be_and_else_text(partner, answer, body):
    partner.on("GET", "/", answer)
    assert send("GET", partner.url).body == body


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "must start with http"),
        ("partner.test/a", "must start with http"),
        ("ftp://partner.test/", "must start with http"),
        ("http://me:pw@partner.test/", "user name"),
        ("http://partner.test:99999/", "port"),
        ("http://partner.test:x/", "not valid"),
        ("http://part ner.test/", "host"),
        ("http://partner.test/a\r\nX: 1", "not valid"),
        ("http://partner.test/\ud800", "not valid"),
    ],
)
def test_a_bad_url_is_explained(url, cause):
    with pytest.raises(PlatformError, match=cause):
        outbound.parse_url(url)
