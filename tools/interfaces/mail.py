"""Parses mail addresses, and composes and sends a mail with Django's mail settings."""

import hashlib
from contextlib import suppress
from email import policy
from email.errors import ObsoleteHeaderDefect
from email.headerregistry import Address
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address
from django.core.validators import validate_email
from django.utils.translation import gettext as _

from agent_platform.domains import ascii_domain, readable_domain
from agent_platform.errors import PlatformError
from agent_platform.sending import about_to_send
from tools.interfaces import smtp

MAX_RECIPIENTS = 100

# The parser has no single exception for malformed input.
_PARSE_ERRORS = (ValidationError, ValueError, AttributeError, IndexError, TypeError, RecursionError)


def addresses(text: str) -> list[Address]:
    """Parse a line such as `a@example.com; Buyer <b@example.com>`. Raise ValueError for a bad part."""
    with suppress(*_PARSE_ERRORS):
        header: Any = policy.default.header_factory("to", text.replace(";", ",").strip(" ,"))
        found = [
            Address(each.display_name, each.username, readable_domain(each.domain))
            for each in header.addresses
        ]
        for address in found:
            validate_email(address.addr_spec)
            _as_sent(address)
        if found and all(isinstance(each, ObsoleteHeaderDefect) for each in header.defects):
            return found
    raise ValueError(
        _("%(text)r is not a mail address, or several with commas between them.") % {"text": text[:200]}
    )


def compose(to: list[Address], subject: str, body: str, *, deadline: float) -> EmailMessage:
    """Return a mail whose `send` reaches all of its recipients or none, and fails with PlatformError."""
    if not settings.EMAIL_URL:
        message = _("Mail isn't set up on this server. The operator can set EMAIL_URL.")
        raise PlatformError("MAIL_NOT_CONFIGURED", message, status=409)
    if len(to) > MAX_RECIPIENTS:
        message = _("The mail has %(count)d recipients, and the limit is %(limit)d. Send several.")
        raise PlatformError("LIMIT_EXCEEDED", message % {"count": len(to), "limit": MAX_RECIPIENTS})
    connection = get_connection()
    if isinstance(connection, EmailBackend):
        connection = smtp.Backend(deadline)
    return EmailMessage(subject, body, _sender(), list(map(_as_sent, to)), connection=connection)


def send(to: list[Address], subject: str, body: str, *, key: str, deadline: float) -> str:
    """Send a step's mail. Return its Message-ID, which is the same for the same `key`."""
    mail = compose(to, subject, body, deadline=deadline)
    domain = mail.from_email.rpartition("@")[2].removesuffix(">")
    message_id = f"<{hashlib.sha256(key.encode()).hexdigest()[:32]}@{domain}>"
    mail.extra_headers["Message-ID"] = message_id
    if not isinstance(mail.connection, smtp.Backend):
        about_to_send()
    mail.send()
    return message_id


def _sender() -> str:
    # Unlike a recipient's, its domain may be a machine's bare name.
    with suppress(*_PARSE_ERRORS):
        header: Any = policy.default.header_factory("from", settings.DEFAULT_FROM_EMAIL)
        [address] = header.addresses
        if address.username.isascii() and address.domain:
            return _as_sent(address)
    message = _("The sender, %(text)r, is not a mail address. The operator can set DEFAULT_FROM_EMAIL.")
    raise PlatformError("MAIL_NOT_CONFIGURED", message % {"text": settings.DEFAULT_FROM_EMAIL}, status=409)


def _as_sent(address: Address) -> str:
    return sanitize_address(
        str(Address(address.display_name, address.username, ascii_domain(address.domain))), "utf-8"
    )
