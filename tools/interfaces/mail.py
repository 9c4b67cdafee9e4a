"""Mail by Django's settings, within a deadline, and with an exact account of what went wrong.

The exchange is spelt out because Django's own reports neither refused recipients nor how far it got.
"""

import hashlib
import smtplib
from contextlib import suppress
from email import policy
from email.errors import ObsoleteHeaderDefect
from email.headerregistry import Address
from email.utils import parseaddr
from time import monotonic
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.message import sanitize_address
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.sending import about_to_send

MAX_RECIPIENTS = 100


def addresses(text: str) -> list[Address]:
    """Those in a line such as `a@example.com; Buyer <b@example.com>`. ValueError if any part is not one."""
    # The parser has no one exception for nonsense.
    with suppress(ValidationError, ValueError, AttributeError, IndexError, TypeError, RecursionError):
        header: Any = policy.default.header_factory("to", text.replace(";", ",").strip(" ,"))
        for address in header.addresses:
            validate_email(address.addr_spec)
            sanitize_address(str(address), "utf-8")
        if header.addresses and all(isinstance(each, ObsoleteHeaderDefect) for each in header.defects):
            return list(header.addresses)
    raise ValueError(
        _("%(text)r is not a mail address, or several with commas between them.") % {"text": text[:200]}
    )


def send(to: list[Address], subject: str, body: str, *, key: str, deadline: float) -> str:
    """To all of them or to none. It gives the Message-ID, which is the same for the same `key`."""
    if not settings.EMAIL_URL:
        message = _("Mail isn't set up on this server. The operator can set EMAIL_URL.")
        raise PlatformError("MAIL_NOT_CONFIGURED", message, status=409)
    if len(to) > MAX_RECIPIENTS:
        message = _("The mail has %(count)d recipients, and the limit is %(limit)d. Send several.")
        raise PlatformError("LIMIT_EXCEEDED", message % {"count": len(to), "limit": MAX_RECIPIENTS})
    sender = _envelope(settings.DEFAULT_FROM_EMAIL)
    message_id = f"<{hashlib.sha256(key.encode()).hexdigest()[:32]}@{sender.rpartition('@')[2]}>"
    mail = EmailMessage(subject, body, to=list(map(str, to)), headers={"Message-ID": message_id})
    if not isinstance(get_connection(), smtp.EmailBackend):
        about_to_send()
        mail.send()
        return message_id
    pool.release()
    content, backend = mail.message().as_bytes(linesep="\r\n"), _Backend(deadline)
    try:
        _deliver(_prepared(backend, sender, [_envelope(each.addr_spec) for each in to]), content)
    finally:
        with suppress(OSError):
            backend.close()
    return message_id


class _Backend(smtp.EmailBackend):
    """Each command and each reply gets the time that is left."""

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        super().__init__(timeout=self.time_left())

    def time_left(self) -> float:
        return max(self.deadline - monotonic(), 0.001)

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

            def _limit(self) -> None:
                if self.sock:
                    self.sock.settimeout(time_left())

        return Connection


def _prepared(backend: Any, sender: str, recipients: list[str]) -> smtplib.SMTP:
    """A connection whose server has taken the sender and every recipient. Nothing is sent yet."""
    try:
        backend.open()
        connection = backend.connection
        connection.ehlo_or_helo_if_needed()
        if (reply := connection.mail(sender))[0] != 250:
            raise _refused({sender: reply})
        replies = {address: connection.rcpt(address) for address in recipients}
    except smtplib.SMTPResponseException as error:
        raise _refused({_("the connection"): (error.smtp_code, error.smtp_error)}) from None
    except OSError as error:
        message = _("The mail was not sent: %(cause)s. The operator can check EMAIL_URL and its server.")
        raise PlatformError(
            "MAIL_UNREACHABLE", message % {"cause": str(error).rstrip(".")}, status=502, retryable=True
        ) from None
    if refusals := {address: reply for address, reply in replies.items() if reply[0] not in (250, 251)}:
        raise _refused(refusals)
    return connection


def _deliver(connection: smtplib.SMTP, content: bytes) -> None:
    reply: tuple[int, bytes | str]
    about_to_send()
    try:
        reply = connection.data(content)
    except smtplib.SMTPDataError as error:
        reply = error.smtp_code, error.smtp_error
    except OSError as error:
        reply = -1, str(error)
    if reply[0] >= 400:
        raise _refused({_("the message"): reply})
    if reply[0] != 250:
        message = _("The mail was handed to the server, which did not confirm it: %(cause)s.")
        raise PlatformError(
            "MAIL_NO_ANSWER", message % {"cause": _text(reply[1])}, status=504, retryable=True, in_doubt=True
        )


def _refused(replies: dict[str, tuple[int, bytes | str]]) -> PlatformError:
    refusals = "; ".join(f"{what} ({code} {_text(text)})" for what, (code, text) in replies.items())
    return PlatformError(
        "MAIL_REFUSED",
        _("The mail was sent to nobody, as the server refused %(what)s.") % {"what": refusals},
        status=502,
        retryable=all(code < 500 for code, _reason in replies.values()),
    )


def _envelope(address: str) -> str:
    return parseaddr(sanitize_address(address, "utf-8"))[1]


def _text(reply: bytes | str) -> str:
    return (reply.decode(errors="replace") if isinstance(reply, bytes) else reply)[:200]
