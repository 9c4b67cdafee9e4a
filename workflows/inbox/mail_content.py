"""The wording of the inbox's mail. Users' text goes in the body, never in a header."""

from textwrap import indent
from time import monotonic
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform import times
from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.models import User
from tools.approvals import instances
from tools.approvals.models import Task
from tools.interfaces import mail
from workflows.inbox import items, notices
from workflows.inbox.models import Letter, Notice
from workflows.interpreter.entries import WaitKind

LISTED = 10
EXCERPT_CHARACTERS = 500
TIMEOUT_SECONDS = 30


def compose(user: User, letters: QuerySet[Letter]) -> EmailMessage | None:
    """Return one mail about the letters' items that are still in this person's inbox, or None if none is."""
    if not (user.is_active and user.email and user.tenant_id):
        return None
    identity = user.identity()
    keys = items.merged(
        notices.unread(identity).filter(pk__in=letters.values("notice")),
        items.open_waits(identity).filter(pk__in=letters.values("wait")),
        instances.todo(identity).filter(pk__in=letters.values("task")),
    )
    listed = items.load(identity.tenant_id, keys[:LISTED])
    if not listed:
        return None
    count = len(keys) if len(listed) == LISTED else len(listed)
    subject = (
        _subject(listed[0]) if count == 1 else _("%(count)d things wait in your inbox") % {"count": count}
    )
    paragraphs = [_paragraph(item, ZoneInfo(user.time_zone or "UTC")) for item in listed]
    if count > len(listed):
        more = _("And %(count)d more:") % {"count": count - len(listed)}
        paragraphs.append(f"{more}\n{_link('waiting')}")
    message = mail.compose(
        mail.addresses(user.email),
        f"[Agent Platform] {subject}",
        "\n\n".join([*paragraphs, _("Opening a link decides nothing. You answer on the page.")]),
        deadline=monotonic() + TIMEOUT_SECONDS,
    )
    message.extra_headers["Auto-Submitted"] = "auto-generated"
    return message


def _subject(item: items.Item) -> str:
    if isinstance(item, Notice):
        return str(item.get_kind_display())
    if isinstance(item, Task):
        return _("An approval waits for you")
    if item.kind == WaitKind.IN_DOUBT:
        return _("A step is in doubt")
    return _("A confirmation waits for you")


def _paragraph(item: items.Item, zone: ZoneInfo) -> str:
    due = ""
    if isinstance(item, Notice):
        title, text, link = item.title, f"{item.shown_message}\n{item.comment}".strip(), _link("waiting")
    elif isinstance(item, Task):
        text = _("%(step)s, started by %(user)s") % {"step": item.step_name, "user": item.instance.started_by}
        title, link = item.instance.process.name, _link("task", item.pk)
    else:
        title, text, link = item.execution.definition.name, item.shown_message, _link("wait", item.pk)
        if item.due_at:
            time = times.shown(item.due_at, zone, seconds=False)
            due = _("Without an answer by %(time)s, it counts as rejected.") % {"time": time}
    heading = f"{_subject(item)}: {' '.join(moderate(title).split())}"
    run_id = items.run_of(item)
    run = run_id and _("The run: %(link)s") % {
        "link": settings.AGENT_PUBLIC_URL + reverse("run", args=[run_id])
    }
    return "\n".join(filter(None, [heading, _excerpt(text), due, link, run or ""]))


def _excerpt(text: str) -> str:
    """Return the text truncated and quoted, so that none of it passes for the platform's words or link."""
    shown = moderate(text)  # Before the cut, so that the flag speaks for the whole text.
    if len(shown) > EXCERPT_CHARACTERS:
        shown = shown[: EXCERPT_CHARACTERS - 1] + "…"
    return indent(shown, "> ")


def _link(page: str, *args: int) -> str:
    return settings.AGENT_PUBLIC_URL + reverse(f"inbox:{page}", args=args)
