"""A mail server on loopback. Import the fixture `mailbox` into a conftest."""

import asyncio
import threading
from email import message_from_bytes, policy

import pytest
from aiosmtpd.smtp import SMTP, AuthResult


class _Session(SMTP):
    async def smtp_DATA(self, arg):
        if self.event_handler.hangs_up_at_data:
            self.transport.abort()
        else:
            await super().smtp_DATA(arg)


class Mailbox:
    """Keeps what it is sent in `messages`, each with its envelope's `recipients`."""

    def __init__(self):
        self.port = 0
        self.messages = []
        self.refusals = {}
        """Replies to RCPT by address, as in `{"gone@example.com": "550 No such user"}`."""
        self.reply = "250 OK"
        """The reply to a message. None hangs up instead."""
        self.pause = 0
        """Seconds between taking a message and that reply."""
        self.password = ""
        """The password that a login must give."""
        self.unoffered = []
        """AUTH mechanisms that the server does not offer, such as "PLAIN"."""
        self.hangs_up_at_data = False
        self.connections = []
        self._arrival = threading.Condition()

    @property
    def url(self):
        return f"smtp://127.0.0.1:{self.port}"

    def wait_for(self, count=1, seconds=20):
        with self._arrival:
            assert self._arrival.wait_for(lambda: len(self.messages) >= count, seconds), self.messages
        return self.messages

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.reply is None or self.reply.startswith("2"):
            message = message_from_bytes(envelope.content, policy=policy.default)
            message.sender, message.recipients = envelope.mail_from, envelope.rcpt_tos
            with self._arrival:
                self.messages.append(message)
                self._arrival.notify_all()
        await asyncio.sleep(self.pause)
        if self.reply is None:
            server.transport.abort()
        return self.reply or "250 Unheard"

    def _log_in(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given.password == self.password.encode(), handled=False)

    async def serve(self, started, stop):
        def connection():
            auth = {"authenticator": self._log_in, "auth_exclude_mechanism": self.unoffered}
            self.connections.append(_Session(self, hostname="localhost", auth_require_tls=False, **auth))
            return self.connections[-1]

        async with await asyncio.get_running_loop().create_server(connection, "127.0.0.1", 0) as server:
            self.port = server.sockets[0].getsockname()[1]
            started.set()
            await asyncio.to_thread(stop.wait)
            for each in self.connections:
                if each.transport:
                    each.transport.abort()


@pytest.fixture
def mailbox(settings):
    """Yield a mailbox that Django's settings point at. For another process, set EMAIL_URL to its `url`."""
    box, started, stop = Mailbox(), threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(box.serve(started, stop)))
    thread.start()
    assert started.wait(20)
    settings.EMAIL_URL = box.url
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", box.port
    yield box
    stop.set()
    thread.join()
