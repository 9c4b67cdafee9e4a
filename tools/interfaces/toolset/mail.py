from typing import Annotated, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import AfterValidator, Field

from agent_platform import surrogates
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import Change, Late, Phrase, Rehearsal, Unknown
from tools.details import Detail
from tools.interfaces import mail
from tools.registry import Call, Risk, tool


def _sendable(text: str) -> str:
    if "\0" in text or surrogates.found_in(text):
        raise ValueError(_("Holds a NUL or half of a surrogate pair, which mail cannot carry. Remove it."))
    return text


def _one_line(text: str) -> str:
    if len(text.strip().splitlines()) > 1:
        raise ValueError(_("Must be one line. Remove the line break."))
    return _sendable(text.strip())


def _addressed(text: str) -> str:
    mail.addresses(text)
    return text


Addresses = Annotated[str, Field(max_length=10_000), AfterValidator(_one_line), AfterValidator(_addressed)]


class Mail(StrictModel):
    to: Late[
        Addresses | Annotated[list[Late[Addresses]], Field(min_length=1, max_length=mail.MAX_RECIPIENTS)]
    ]
    """Addresses, as a list or with commas between them. Each recipient sees the others."""
    subject: Annotated[
        Late[Annotated[str, Field(max_length=500), AfterValidator(_one_line)]], Hint(help="One line.")
    ]
    body: Annotated[Late[Annotated[str, AfterValidator(_sendable)]], Hint(widget="text")]
    """Plain text."""

    @property
    def entries(self) -> list[Any]:
        return self.to if isinstance(self.to, list) else [self.to]


class SentMail(StrictModel):
    message_id: str
    recipients: list[str]


class MailDetail(Detail, name="mail.send"):
    to: Late[list[Late[str]]]
    subject: Late[str]
    body: Late[str]


def _describe(rehearsal: Rehearsal, args: Mail) -> Change:
    to: list[Late[str]] = []
    for entry in args.entries:
        known = not isinstance(entry, Unknown)
        to.extend([each.addr_spec for each in mail.addresses(entry)] if known else [entry])
    target = ", ".join(dict.fromkeys(map(str, to)))
    summary = Phrase(gettext_noop("Send mail to %(to)s"), {"to": target})
    return Change(summary, target, MailDetail(to=to, subject=args.subject, body=args.body))


@tool(
    title="Send a mail",
    risk=Risk.HIGH,
    permissions=["agent:mail:send"],
    detail=MailDetail,
    describe=_describe,
    announces_send=True,
)
def send_email(call: Call, args: Mail) -> SentMail:
    """Sends one mail in plain text. If the server refuses any recipient, nobody gets it."""
    to = {each.addr_spec: each for entry in args.entries for each in mail.addresses(entry)}
    message_id = mail.send(
        list(to.values()), str(args.subject), str(args.body), key=call.idempotency_key, deadline=call.deadline
    )
    return SentMail(message_id=message_id, recipients=list(to))
