"""Starts the schedules that are due. Any number of beats may ask at once."""

import logging
from datetime import datetime, timedelta

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.hashing import key_hash
from workflows import signals
from workflows.dsl.triggers import ScheduleTrigger
from workflows.models import Definition
from workflows.triggers import arming, starting
from workflows.triggers.schedule import cron, cron_findings

logger = logging.getLogger(__name__)

# Up to this late, beat is merely slow, and every due time gets its run. Any later, it has been down.
JITTER = timedelta(seconds=3)


def start_due() -> None:
    now = clock.now()
    for definition in arming.due_by(now):
        try:
            due = definition.trigger_next_fire_at
            while due and due <= now:
                due = _start(definition, due, now)
        except Exception:
            logger.exception("The schedule of %s is still due, and will be tried again.", definition)


@transaction.atomic
def _start(definition: Definition, due: datetime, now: datetime) -> datetime | None:
    """Advance the schedule and create its run, together. Gives the next due time."""
    trigger = arming.trigger_of(definition)
    assert isinstance(trigger, ScheduleTrigger)
    # Locked by id alone: MariaDB may otherwise lock the index of the time first, and deadlock with `rearm`.
    row = Definition.rows.of(definition.tenant_id).filter(pk=definition.pk)
    if row.select_for_update().values_list("trigger_next_fire_at", flat=True).first() != due:
        return None  # Another beat, or a change of the effective version, has come first.
    try:
        following = cron.next_after(trigger, due if now - due <= JITTER else now)
    except PlatformError as error:  # This machine doesn't know its time zone.
        row.update(trigger_next_fire_at=None)
        starting.skip(definition, error.message)
        return None
    row.update(trigger_next_fire_at=following)
    time = due.astimezone(cron.zone(trigger.timezone)).isoformat()
    starting.start_or_skip(
        definition,
        trigger,
        {"triggerType": "schedule", "scheduledFireTime": time, "cron": trigger.cron},
        # A version that is published where the clock runs behind is armed for a time that has had its run.
        request_key=key_hash("schedule", definition.tenant_id, definition.code, due.timestamp()),
    )
    # A version is validated once, so one that is published may have an error. Stopping it would lose runs.
    if errors := cron_findings.errors(trigger.cron):
        reason = _("%(name)s keeps starting, but not as its schedule seems to say. %(reading)s %(fix)s")
        reason %= {"name": definition, **errors[0]._asdict()}
        signals.schedule_invalid.send(Definition, definition=definition, reason=reason)
    return following
