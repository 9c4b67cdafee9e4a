"""TLS to servers of the tests' own, whose certificates come from a private authority."""

import json
import os
import socket
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from aiosmtpd.controller import Controller
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import send_mail
from django.db import OperationalError, connection
from django.db.utils import ConnectionHandler

from agent_platform import tls
from agent_platform.errors import PlatformError
from tests.chaos import services
from tests.support.certificates import Authority
from tests.support.mail import Mailbox

needs_servers = pytest.mark.skipif(
    not os.environ.get("TEST_DATABASE_URL"), reason="belongs to the pass on MariaDB"
)
ASKING = ["ssl_mode=REQUIRED", "ssl-mode=verify_ca", "sslmode=require", "ssl=true", "useSSL=true", "tls=1"]


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("theirs"))


def running(service, start):
    try:
        start()
        yield service
    finally:
        service.kill()


# The database


@pytest.fixture(scope="module")
def mariadb(tmp_path_factory, authority):
    class Secure(services.MariaDB):
        keys = [f"--ssl-cert={authority.server}", f"--ssl-key={authority.server}"]

        def command(self):
            return [*super().command(), *self.keys]

    server = Secure(tmp_path_factory.mktemp("tls") / "mariadb")
    yield from running(server, server.set_up)


def cipher(url):
    config = tls.database(url) | {"ENGINE": "agent_platform.db.mysql"}
    wrapper = ConnectionHandler({"default": config})["default"]
    with closing(wrapper.Database.connect(**wrapper.get_connection_params())) as raw:
        raw.query("SHOW STATUS LIKE 'Ssl_cipher'")
        return raw.store_result().fetch_row()[0][1]


def refusal(url):
    with pytest.raises(OperationalError) as caught, connection.wrap_database_errors:
        cipher(url)
    return str(caught.value)


@needs_servers
def test_the_database_is_reached_by_verified_tls_or_not_at_all(mariadb, authority, stranger):
    assert cipher(mariadb.url) == cipher(f"{mariadb.url}?ssl_mode=DISABLED") == ""
    assert cipher(f"{mariadb.url}?ssl-ca={authority.file}")
    for option in ASKING:
        assert cipher(f"{mariadb.url}?{option}&ssl_ca={authority.file}")
        assert "SSL" in refusal(f"{mariadb.url}?{option}")
    assert "SSL" in refusal(f"{mariadb.url}?ssl_ca={stranger.file}")
    # Another spelling of the same address, which the certificate doesn't have.
    assert "SSL" in refusal(f"{mariadb.url.replace('127.0.0.1', '127.1')}?ssl_ca={authority.file}")

    mariadb.stop()
    mariadb.keys = []
    mariadb.start()
    for option in (*ASKING, f"ssl_ca={authority.file}"):
        assert "SSL" in refusal(f"{mariadb.url}?{option}")


# Redis

USE_REDIS = """
import json
from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.core.cache import cache
from agent_platform.celery import app

def outcome(use):
    try:
        use()
    except Exception as error:
        return "refused" if "certificate verify failed" in str(error) else repr(error)
    return "reached"

uses = (
    lambda: cache.set("a", 1),
    lambda: async_to_sync(get_channel_layer().group_add)("group", "channel"),
    lambda: app.send_task("nothing"),
)
print(json.dumps([outcome(use) for use in uses]))
"""


@pytest.fixture(scope="module")
def redis(tmp_path_factory, authority):
    class Secure(services.Redis):
        def command(self):
            keys = ["--tls-cert-file", authority.server, "--tls-key-file", authority.server]
            ports = ["--port", "0", "--tls-port", str(self.port)]
            return [*super().command(), *keys, *ports, "--tls-auth-clients", "no"]

        def answers(self):
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return True

    server = Secure(tmp_path_factory.mktemp("tls") / "redis")
    yield from running(server, server.start)


@needs_servers
@pytest.mark.parametrize(
    ("url", "outcome"),
    [
        ("rediss://127.0.0.1:{port}/0", "refused"),
        ("rediss://localhost:{port}/0?ssl_ca_certs={ca}", "refused"),
        ("redis://127.0.0.1:{port}/0?ssl=true&ssl_ca={ca}", "reached"),
    ],
)
def test_the_cache_the_channel_layer_and_the_broker_verify_redis(redis, authority, url, outcome):
    settings = {
        "DJANGO_SETTINGS_MODULE": "agent_platform.settings",
        "REDIS_URL": url.format(port=redis.port, ca=authority.file),
    }
    done = subprocess.run(
        [sys.executable, "-c", USE_REDIS], env=os.environ | settings, capture_output=True, text=True
    )
    assert json.loads(done.stdout or "null") == [outcome] * 3, done.stderr


# Mail


@pytest.fixture
def mail_server(authority):
    """`mail_server(url, offers)` sets EMAIL_URL's settings, and gives the server's mailbox."""
    controllers = []

    def start(offers):
        with socket.create_server(("127.0.0.1", 0)) as free:
            box, port = Mailbox(), free.getsockname()[1]
        context = {offers: authority.server_context()} if offers else {}
        controllers.append(Controller(box, "127.0.0.1", port, server_hostname="localhost", **context))
        controllers[-1].start()
        box.port = port
        return box

    yield start
    for controller in controllers:
        controller.stop()


@pytest.mark.parametrize(
    ("url", "offers", "arrives"),
    [
        ("smtp+tls://127.0.0.1:{port}?ssl_ca={ca}", "tls_context", True),
        ("smtp+ssl://127.0.0.1:{port}?ssl_ca={ca}", "ssl_context", True),
        ("smtp://127.0.0.1:{port}?ssl=true&ssl_ca={ca}", "ssl_context", True),
        ("smtp+tls://127.0.0.1:{port}", "tls_context", False),
        ("smtp+tls://localhost:{port}?ssl_ca={ca}", "tls_context", False),
        ("smtp://127.0.0.1:{port}?tls=True", None, False),
        ("smtp://127.0.0.1:{port}?starttls=required", None, False),
    ],
)
def test_mail_goes_by_verified_tls_or_not_at_all(mail_server, authority, settings, use, url, offers, arrives):
    box = mail_server(offers)
    settings.EMAIL_URL = url.format(port=box.port, ca=authority.file)
    for name, value in tls.email(settings.EMAIL_URL).items():
        setattr(settings, name, value)

    with suppress(OSError):
        send_mail("A notice", "Hello", None, ["ada@example.com"])
    with suppress(PlatformError):
        use("send_email", to="ada@example.com", subject="A step", body="Hello")
    assert len(box.messages) == 2 * arrives


# Every address


@pytest.mark.parametrize(
    ("read", "url"),
    [
        (tls.redis_url, "rediss://:hidden@cache/0?ssl_cert_reqs=none"),
        (tls.redis_url, "rediss://:hidden@cache/0?ssl_check_hostname=false"),
        (tls.redis_url, "unix:///run/redis.sock?ssl=true"),
        (tls.database, "mysql://a:hidden@db/agent?ssl_mode=REQIURED"),
        (tls.database, "mysql://a:hidden@db/agent?ssl_ca=no-such.pem"),
        (tls.database, "mysql://a:hidden@db/agent?useSSL=true&verifyServerCertificate=false"),
        (tls.email, "smtp://a:hidden@mail?tls=skip-verify"),
    ],
)
def test_tls_that_would_not_be_verified_stops_the_start(read, url):
    with pytest.raises(ImproperlyConfigured, match="_URL") as caught:
        read(url)
    assert "hidden" not in str(caught.value)


def test_the_rest_of_an_address_is_kept():
    assert (
        tls.redis_url("redis://:a%3Fb@cache:1/2?socket_timeout=3")
        == "redis://:a%3Fb@cache:1/2?socket_timeout=3"
    )
    assert urlsplit(tls.redis_url("rediss://cache/2?socket_timeout=3")).query.startswith("socket_timeout=3&")
    assert tls.database("mysql://db/agent?connect_timeout=3&ssl=1")["OPTIONS"]["connect_timeout"] == 3
