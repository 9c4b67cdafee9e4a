"""Calls the triggers whose due time has come. Any number of beats may ask at once."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from agent_platform import backlog, clock
from agent_platform.backlog import Job
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.fair_share import Share
from agent_platform.monitoring import pulse
from agent_platform.monitoring.pulse import Duty
from workflows.models import Definition
from workflows.triggers import arming, restores, starting
from workflows.triggers.base import LARGE_FIELDS

# Up to this late, beat is merely slow, and every due time gets its run. Any later, it has been down.
JITTER = timedelta(seconds=3)


def start_due() -> None:
    backlog.work_through(_jobs)


def next_due(after: datetime) -> datetime | None:
    """Return when the first trigger after this time is due."""
    return first(_next_due(after))


def _jobs() -> Iterator[Job]:
    for tenant_id, code, pk, due in _overdue(clock.now()):
        yield Job(Share(tenant_id, code), f"the trigger of definition {pk}", _advance, (tenant_id, pk, due))
    pulse.note(Duty.TRIGGER)


def _advance(tenant_id: int, definition_id: int, due: datetime) -> None:
    """Move the due time on and call the trigger, in the caller's transaction."""
    # Locked by id alone: MariaDB may otherwise lock the index of the time first, and deadlock with `rearm`.
    row = Definition.rows.of(tenant_id).filter(pk=definition_id)
    definition = row.select_for_update(nowait=True).defer(*LARGE_FIELDS).first()
    if definition is None or definition.trigger_next_fire_at != due:
        return  # Another beat, or a change of the effective version, has come first.
    trigger, now = arming.trigger_of(definition), clock.now()
    assert trigger is not None
    try:
        following = trigger.next_due(after := due if now - due <= JITTER else now)
    except PlatformError as error:  # Such as a time zone that this machine doesn't know.
        row.update(trigger_next_fire_at=None)
        starting.skip(definition, error.message)
        return
    if following and following <= after:
        raise ValueError(f"next_due of {trigger.type_name} must return a time later than its argument.")
    row.update(trigger_next_fire_at=following)
    with starting.skipping_on_error(definition):
        trigger.on_due(definition, due)
    if not trigger.polls:
        restores.unmark(definition)


@prepared
def _overdue(now: datetime) -> QuerySet[Definition, Any]:
    due = Definition.rows.across_tenants().filter(trigger_next_fire_at__lte=now)
    return due.order_by("trigger_next_fire_at").values_list("tenant_id", "code", "pk", "trigger_next_fire_at")


@prepared
def _next_due(after: datetime) -> QuerySet[Definition, Any]:
    later = Definition.rows.across_tenants().filter(trigger_next_fire_at__gt=after)
    return later.order_by("trigger_next_fire_at").values_list("trigger_next_fire_at", flat=True)[:1]
