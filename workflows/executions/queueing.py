"""Describes what a queued run waits behind, for its page, the API and the terminal."""

from collections.abc import Iterable
from typing import Any, Literal

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.api.schemas import Reply
from agent_platform.guards.moderation import Moderated
from agent_platform.tenancy.identity import Identity
from workflows.engine import overlap, tickets
from workflows.engine.concurrency_limits import Limits
from workflows.executions import visibility
from workflows.executions.operations import held_reason
from workflows.executions.visibility import Viewer
from workflows.models import Execution, Ticket

State = Ticket.State

LISTED = 5


class Queue(Reply):
    reason: Literal["concurrency", "overlap", "disabled"]
    """Its key is at its limit, its schedule's last run is still at work, or its version is disabled."""
    text: Moderated
    """The reason and its position, in a sentence or two."""
    key: Moderated | None
    """The start of its concurrency key's value, unless the caller is restricted."""
    limit: int | None
    position: int
    """1 for the run that goes next."""
    behind: list[int]
    """The ids of the first five runs that it waits behind, among those that the caller may see."""


def queue_of(viewer: Viewer) -> Queue | None:
    """Return what a run waits behind, or None if it is not queued."""
    execution = viewer.execution
    tenant_id, code = execution.tenant_id, execution.workflow_code
    ticket = tickets.of_run(tenant_id, execution.pk) if execution.queued else None
    if ticket is None or ticket.state == State.ADMITTED:
        return None
    limits, same_key = Limits(tenant_id, code), Ticket.rows.of(tenant_id).filter(key=ticket.key)
    limit = limits.of(ticket.template, ticket.limit) if ticket.key else None
    key = None if viewer.restricted or not ticket.template else execution.concurrency["value"]
    reason: Literal["concurrency", "overlap", "disabled"]
    ahead: QuerySet[Any, Any]
    if ticket.state == State.FOLLOWING:
        reason, text = "overlap", _("It is queued until the schedule's last run is no longer at work.")
        queue, ahead = (
            overlap.following(tenant_id, code),
            overlap.ahead_of_queue(tenant_id, code).values("pk"),
        )
    else:
        reason, text = "concurrency", _limit_in_words(execution, limit, key)
        queue = same_key.filter(state__in=[State.ARRIVED, State.WAITING])
        ahead = same_key.filter(state=State.ADMITTED).values("execution")
    position = queue.filter(execution__lt=execution.pk).exclude(version__in=limits.disabled).count() + 1
    if ticket.version in limits.disabled:
        reason, text = "disabled", held_reason(execution)
    else:
        text += " " + _("It is number %(position)d in the queue.") % {"position": position}
    seen = visibility.visible(viewer.identity).filter(pk__in=ahead).values_list("pk", flat=True)
    return Queue(
        reason=reason, text=text, key=key, limit=limit, position=position, behind=sorted(seen)[:LISTED]
    )


def runs_in_the_way(identity: Identity, runs: Iterable[Execution]) -> dict[int, list[int]]:
    """Return `Queue.behind` for each queued run of a list, by its id. Runs of one key share a reading."""
    by_key: dict[object, list[int]] = {}
    found = {}
    for run in (each for each in runs if each.queued):
        ticket = tickets.of_run(run.tenant_id, run.pk)
        key = ticket and (ticket.workflow_code, ticket.key, ticket.state)
        if key not in by_key:
            by_key[key] = queue.behind if (queue := queue_of(Viewer(identity, run))) else []
        found[run.pk] = by_key[key]
    return found


def _limit_in_words(execution: Execution, limit: int | None, key: str | None) -> str:
    if key:
        words = _("It is queued, as %(code)s limits its unfinished runs for “%(key)s” to %(limit)d.")
    else:
        words = _("It is queued, as %(code)s limits its unfinished runs to %(limit)d.")
    return words % {"code": execution.workflow_code, "limit": limit, "key": key}
