"""Calls the triggers whose due time has come. Any number of beats may ask at once."""

import logging
from datetime import datetime, timedelta

from django.db import transaction

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.monitoring import pulse
from agent_platform.monitoring.pulse import Duty
from workflows.models import Definition
from workflows.triggers import arming, restores, starting
from workflows.triggers.base import LARGE_FIELDS

logger = logging.getLogger(__name__)

# Up to this late, beat is merely slow, and every due time gets its run. Any later, it has been down.
JITTER = timedelta(seconds=3)


def start_due() -> None:
    now = clock.now()
    overdue = Definition.rows.across_tenants().filter(trigger_next_fire_at__lte=now)
    for definition in overdue.defer(*LARGE_FIELDS).order_by("trigger_next_fire_at"):
        try:
            due = definition.trigger_next_fire_at
            while due and due <= now:
                due = _advance(definition, due, now)
        except Exception:
            logger.exception("The schedule of %s is still due, and will be tried again.", definition)
    pulse.note(Duty.TRIGGER)


@transaction.atomic
def _advance(definition: Definition, due: datetime, now: datetime) -> datetime | None:
    """Move the due time on and call the trigger, together. Return the next due time."""
    trigger = arming.trigger_of(definition)
    assert trigger is not None
    # Locked by id alone: MariaDB may otherwise lock the index of the time first, and deadlock with `rearm`.
    row = Definition.rows.of(definition.tenant_id).filter(pk=definition.pk)
    if row.select_for_update().values_list("trigger_next_fire_at", flat=True).first() != due:
        return None  # Another beat, or a change of the effective version, has come first.
    try:
        following = trigger.next_due(after := due if now - due <= JITTER else now)
    except PlatformError as error:  # Such as a time zone that this machine doesn't know.
        row.update(trigger_next_fire_at=None)
        starting.skip(definition, error.message)
        return None
    if following and following <= after:
        raise ValueError(f"next_due of {trigger.type_name} must return a time later than its argument.")
    row.update(trigger_next_fire_at=following)
    with starting.skipping_on_error(definition):
        trigger.on_due(definition, due)
    if not trigger.polls:
        restores.unmark(definition)
    return following
