"""Starts a run at the times that a cron expression names."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from django.db.models import Min
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.tenancy.identity import Identity
from workflows import signals
from workflows.dsl.triggers import Trimmed
from workflows.engine import lifecycle, overlap, skips
from workflows.models import Definition
from workflows.triggers import starting
from workflows.triggers.base import TRUSTED, Look, Trigger, trigger_type
from workflows.triggers.schedule import cron, cron_findings

_USUAL_SCHEDULES = {
    "*/15 * * * *": "Every 15 minutes",
    "0 * * * *": "Every hour",
    "0 9 * * *": "Every day at 9:00",
    "0 9 * * 1-5": "Weekdays at 9:00",
    "0 9 * * 1": "Mondays at 9:00",
    "0 9 1 * *": "The first of the month at 9:00",
}


@trigger_type("trigger.schedule")
class ScheduleTrigger(Trigger):
    """Starts a run at each time that a cron expression names."""

    look = Look("Schedule", "Starts a run at set times.")
    payload_source = TRUSTED
    mistaken_names = ("cron", "crontab", "timer", "time", "interval", "periodic", "daily", "hourly", "weekly")
    payload: ClassVar = {
        "properties": {key: {"type": "string"} for key in ("triggerType", "scheduledFireTime", "cron")}
    }
    planner_notes = (
        "{triggerType, scheduledFireTime: ISO 8601 in the trigger's time zone, cron}. "
        'A cron reads like "0 8 * * MON-FRI". '
        "Its `timezone` is the person's, unless the request names another."
    )

    cron: Annotated[
        str,
        Field(max_length=200),
        Trimmed,
        Hint(
            "Cron expression",
            "Minute, hour, day, month and weekday: 0 9 * * 1-5 is 9:00 on weekdays.",
            widget="cron",
            labels=_USUAL_SCHEDULES,
        ),
    ]
    """Five fields, or six with seconds first, or a name such as `@daily`."""
    timezone: Annotated[str, Field(max_length=100), Trimmed, Hint("Time zone", widget="timezone")] = "UTC"
    """An IANA name, such as Europe/Berlin."""
    overlap: Annotated[
        Literal["skip", "queue", "allow"],
        Hint(
            "If the last run is still at work",
            "A run that waits for a person holds nothing up.",
            labels={"skip": "Skip this start", "queue": "Start when it is done", "allow": "Start anyway"},
        ),
    ] = "skip"
    """For a firing while the last run is still at work."""

    @property
    def key(self) -> str:
        return self.cron

    def next_due(self, after: datetime) -> datetime:
        return cron.next_in(self.cron, cron.zone(self.timezone), after)

    def has_timetable_of(self, other: Self) -> bool:
        return (self.cron, self.timezone) == (other.cron, other.timezone)

    def on_due(self, definition: Definition, due: datetime) -> None:
        # A version that is published where the clock runs behind is armed for a time that has had its run.
        request_key = starting.request_key_for(definition, self, due.timestamp())
        if not lifecycle.started_by(definition.tenant_id, request_key):
            self._fire(definition, due)
        # A version is validated once, so a published one may have an error. Stopping it would lose runs.
        if errors := cron_findings.errors(self.cron):
            reason = _("%(name)s keeps starting, but not as its schedule seems to say. %(reading)s %(fix)s")
            reason %= {"name": definition, **errors[0]._asdict()}
            signals.schedule_invalid.send(Definition, definition=definition, reason=reason)

    def _fire(self, definition: Definition, due: datetime) -> None:
        """Start, queue or skip a due time's run, as `overlap` says."""
        workflow = definition.tenant_id, definition.code
        busy = (
            None
            if self.overlap == "allow"
            else overlap.at_work(*workflow).aggregate(oldest=Min("pk"))["oldest"]
        )
        if busy and self.overlap == "skip":
            reason = _(
                "Run #%(id)d was still at work. To start all the same, or afterwards, change the schedule's "
                "overlap."
            )
            skips.record(definition, reason % {"id": busy}, routine=True)
        elif busy and overlap.queue_is_full(*workflow):
            reason = _(
                "%(count)d of its starts are queued already. Its runs take longer than its schedule allows."
            )
            skips.record(definition, reason % {"count": overlap.MAX_QUEUED}, routine=True)
        else:
            payload = self._payload(due.astimezone(cron.zone(self.timezone)))
            starting.deliver(
                definition, self, payload, delivery_key=due.timestamp(), after_last_run=bool(busy)
            )

    def example_payload(self, identity: Identity) -> Any:
        now = clock.now().replace(second=0, microsecond=0)
        with suppress(PlatformError):  # A draft may name an unknown zone, which has its own finding.
            now = now.astimezone(cron.zone(self.timezone))
        return self._payload(now)

    @classmethod
    def complete_planned(cls, config: dict[str, Any], before: Self | None, zone: str) -> dict[str, Any]:
        """Give a schedule that names no zone the one that it had before this revision, or the member's."""
        return config | {"timezone": config.get("timezone") or (before.timezone if before else zone)}

    def _payload(self, time: datetime) -> dict[str, str]:
        return {"triggerType": "schedule", "scheduledFireTime": time.isoformat(), "cron": self.cron}
