"""A mail backend that keeps a deadline, and gives an exact account of what went wrong.

The exchange is spelt out because Django's own reports neither refused recipients nor how far it got.
"""

import re
import smtplib
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parseaddr
from time import monotonic
from typing import Any

from django.core.mail import EmailMessage
from django.utils.translation import gettext as _

from agent_platform import smtp
from agent_platform.db import pool
from agent_platform.domains import ascii_domain
from agent_platform.errors import PlatformError
from agent_platform.sending import about_to_send

Reply = tuple[int, bytes | str]


class Backend(smtp.EmailBackend):
    """Sends each mail to all of its recipients or to none, and fails with PlatformError.

    Each command and each reply gets the time that is left.
    """

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        super().__init__(timeout=self.time_left())

    def time_left(self) -> float:
        return max(self.deadline - monotonic(), 0.001)

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        pool.release()
        for mail in email_messages:
            content = mail.message().as_bytes(linesep="\r\n")
            try:
                _deliver(self._prepare(mail), content)
            finally:
                with suppress(OSError):
                    self.close()
        return len(email_messages)

    def _prepare(self, mail: EmailMessage) -> smtplib.SMTP:
        """Return a connection whose server has taken the sender and every recipient, and awaits the text."""
        sender, recipients = parseaddr(mail.from_email)[1], [parseaddr(each)[1] for each in mail.to]
        try:
            self.host = ascii_domain(self.host or "")
            self.open()
            connection: Any = self.connection
            connection.ehlo_or_helo_if_needed()
            _expect({sender: connection.mail(sender)}, 250)
            _expect({address: connection.rcpt(address) for address in recipients}, 250, 251)
            _expect({_("the message"): connection.docmd("DATA")}, 354)
        except smtplib.SMTPResponseException as error:
            raise _refused({_("the connection"): (error.smtp_code, error.smtp_error)}) from None
        except (OSError, ValueError) as error:
            message = _("The mail was not sent: %(cause)s. The operator can check EMAIL_URL and its server.")
            raise PlatformError(
                "MAIL_UNREACHABLE", message % {"cause": str(error).rstrip(".")}, status=502, retryable=True
            ) from None
        return connection

    @property
    def connection_class(self) -> Any:
        time_left = self.time_left

        class Connection(super().connection_class):  # type: ignore[misc]
            def send(self, data: Any) -> None:
                self._limit()
                super().send(data)

            def getreply(self) -> Any:
                self._limit()
                return super().getreply()

            def login(self, user: str, password: str) -> None:
                if (user + password).isascii():
                    super().login(user, password)
                else:
                    _log_in_with_utf8(self, user, password)

            def _limit(self) -> None:
                if self.sock:
                    self.sock.settimeout(time_left())

        return Connection


def _log_in_with_utf8(connection: smtplib.SMTP, user: str, password: str) -> None:
    """Log in with credentials in UTF-8, which AUTH allows (RFC 4616) and smtplib cannot send."""
    connection.ehlo_or_helo_if_needed()
    offered = connection.esmtp_features.get("auth", "").upper().split()
    answers = {"PLAIN": [f"\0{user}\0{password}"], "LOGIN": [user, password]}
    if not (mechanism := next((each for each in answers if each in offered), None)):
        raise smtplib.SMTPNotSupportedError(
            _("the server offers no login for a name or password beyond ASCII")
        )
    code, reason = connection.docmd("AUTH", mechanism)
    for answer in answers[mechanism]:
        if code == 334:
            # EMAIL_URL comes from the environment, and bytes there that are not text go out as they came.
            code, reason = connection.docmd(b64encode(answer.encode(errors="surrogateescape")).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reason)


def _deliver(connection: smtplib.SMTP, content: bytes) -> None:
    reply: Reply
    try:
        about_to_send()
    except BaseException:
        connection.close()  # The server would take a QUIT for the mail's text, and never answer it.
        raise
    try:
        # A line that is one dot ends the text, so the text's own leading dots are doubled.
        connection.send(re.sub(rb"(?m)^\.", b"..", content).removesuffix(b"\r\n") + b"\r\n.\r\n")
        reply = connection.getreply()
    except OSError as error:
        reply = -1, str(error)
    if reply[0] >= 400:
        raise _refused({_("the message"): reply})
    if reply[0] != 250:
        message = _("The mail was handed to the server, which did not confirm it: %(cause)s.")
        raise PlatformError(
            "MAIL_NO_ANSWER", message % {"cause": _text(reply[1])}, status=504, retryable=True, in_doubt=True
        )


def _expect(replies: dict[str, Reply], *codes: int) -> None:
    if refusals := {what: reply for what, reply in replies.items() if reply[0] not in codes}:
        raise _refused(refusals)


def _refused(replies: dict[str, Reply]) -> PlatformError:
    refusals = "; ".join(f"{what} ({code} {_text(text)})" for what, (code, text) in replies.items())
    return PlatformError(
        "MAIL_REFUSED",
        _("The mail was sent to nobody, as the server refused %(what)s.") % {"what": refusals},
        status=502,
        retryable=all(code < 500 for code, _reason in replies.values()),
    )


def _text(reply: bytes | str) -> str:
    return (reply.decode(errors="replace") if isinstance(reply, bytes) else reply)[:200]
