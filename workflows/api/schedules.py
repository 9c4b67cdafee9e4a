"""The routes behind a schedule's form. They read nothing of a tenant's, so any member may ask."""

from datetime import datetime

from django.utils.translation import get_language
from pydantic import Field

from agent_platform import clock, times
from agent_platform.api.router import Router
from agent_platform.api.schemas import Query, Reply
from agent_platform.errors import PlatformError
from workflows import names
from workflows.designer.reply_types import PickList
from workflows.triggers.schedule import cron, cron_findings, zones

STARTS_SHOWN = 3

router = Router("workflow-def")


class ScheduleQuery(Query):
    cron: str = Field(max_length=200)
    timezone: str = Field(default="UTC", max_length=100)


class SchedulePreview(Reply):
    problem: str | None = None
    """The reason why the schedule cannot be read. The other fields are then empty."""
    cron: str = ""
    """The schedule in plain cron, with uneven steps as lists."""
    needs_both_days: bool = False
    """A day must match both the day of the month and the weekday, and not just one."""
    timezone: str = ""
    starts: list[datetime] = []


@router.get("schedule-preview", None)
def schedule_preview(query: ScheduleQuery) -> SchedulePreview:
    """Return a schedule as the scheduler reads it, with its next three starts."""
    try:
        zone, moments = cron.zone(query.timezone.strip()), [clock.now()]
        while len(moments) <= STARTS_SHOWN:
            moments.append(cron.next_in(query.cron.strip(), zone, moments[-1]))
    except PlatformError as error:
        return SchedulePreview(problem=error.message)
    *_times, day, _month, weekday = cron.for_cronsim(query.cron.strip())
    return SchedulePreview(
        cron=cron_findings.spelled_out(query.cron.strip()),
        needs_both_days="*" in (day[0], weekday[0]),
        timezone=zone.key,
        starts=moments[1:],
    )


@router.get("time-zones", None)
def time_zones() -> PickList:
    """List the time zones of places, each with its `aliases` in the reader's language."""
    return [
        names.entry(zone.name, times.zone_title(zone.name), zone.description, aliases=zone.aliases)
        for zone in zones.offered(get_language())
    ]
