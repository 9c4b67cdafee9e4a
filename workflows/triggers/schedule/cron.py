"""Reads cron expressions and time zones, and finds when a schedule is next due."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from cronsim.cronsim import SYMBOLIC_DAYS
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError

NAMED = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_LAST_BY_NAME = re.compile(rf"\b({'|'.join(SYMBOLIC_DAYS)})L\b")


def next_in(expression: str, timezone: ZoneInfo, moment: datetime) -> datetime:
    fields = for_cronsim(expression)
    # Only with five fields does cronsim start a fixed time once on the days when clocks change. So it
    # finds the minutes, and the seconds are added here.
    try:
        seconds = sorted(CronSim(" ".join(fields), moment).seconds)
        minutes = CronSim(" ".join(fields[-5:]), (moment - timedelta(minutes=1)).astimezone(timezone))
    except CronSimError as error:
        raise _invalid(expression, str(error)) from None
    for minute in minutes:
        for second in seconds:
            if (due := minute.astimezone(UTC) + timedelta(seconds=second)) > moment:
                return due
    raise _invalid(expression, _("No date matches it"))


def fields_of(expression: str) -> list[str]:
    return NAMED.get(expression.lower(), expression).upper().split()


def for_cronsim(expression: str) -> list[str]:
    """Return the fields without the spellings that cronsim lacks: ? for any day, and FRIL for 5L."""
    text = " ".join(fields_of(expression)).replace("?", "*")
    return _LAST_BY_NAME.sub(lambda found: f"{SYMBOLIC_DAYS.index(found[1])}L", text).split()


def zone(name: str) -> ZoneInfo:
    if known := zone_names().get(name.lower().replace(" ", "_")):
        return ZoneInfo(known)
    raise PlatformError("WORKFLOW_SCHEDULE_INVALID", _("There is no time zone %(name)r.") % {"name": name})


@cache
def zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _invalid(expression: str, cause: str) -> PlatformError:
    message = _("%(cron)r is not a valid cron expression. %(cause)s.") % {"cron": expression, "cause": cause}
    return PlatformError("WORKFLOW_SCHEDULE_INVALID", message)
