"""Finds time zones by name, and formats moments for people.

During a member's request, Django's current time zone is that member's. Anywhere else it is UTC.
"""

from datetime import datetime, tzinfo
from functools import cache
from zoneinfo import available_timezones

from django.utils import timezone

from agent_platform.db.collation import folded

# EST and MST name zones without summer time, which few of those who type them live in.
_MISLEADING = {"EST", "MST", "Factory"}


def shown(moment: datetime, zone: tzinfo | None = None, *, seconds: bool = True) -> str:
    """Spell a moment as `2030-01-31 17:30:00 UTC+8`, by default in the current zone.

    `formatTime` in the front end spells it the same way.
    """
    local = in_zone(moment, zone)
    clock = local.replace(tzinfo=None).isoformat(" ", "seconds" if seconds else "minutes")
    return f"{clock} {offset_name(local)}"


def in_zone(moment: datetime, zone: tzinfo | None = None) -> datetime:
    """Return the moment in this zone or the current one; unchanged if it is beyond that zone's calendar."""
    try:
        return timezone.localtime(moment, zone)
    except OverflowError:
        return moment


def zone_title(zone: str | tzinfo) -> str:
    """Return a zone's name for reading, as in `America/New York`."""
    return str(zone).replace("_", " ")


def city(zone: str) -> str:
    """Return the last part of a zone's name, as in `New York`."""
    return zone_title(zone).rpartition("/")[2]


def offset_name(moment: datetime) -> str:
    """Return `UTC`, `UTC-5` or `UTC+5:30`. An abbreviation such as CST stands for several zones."""
    offset = f"{moment:%z}"
    hours, minutes = int(offset[1:3]), offset[3:5]
    if minutes != "00":
        return f"UTC{offset[0]}{hours}:{minutes}"
    return f"UTC{offset[0]}{hours}" if hours else "UTC"


def find_zone(typed: str) -> str | None:
    """Return the current name of the zone that is typed in any case, by an old name, or as its city alone."""
    return _by_spelling().get("_".join(folded(typed).split()))


def zone_choices() -> list[str]:
    """Return UTC, and the current names of the zones of places."""
    places = {name for name in _by_spelling().values() if "/" in name and not name.startswith("Etc/")}
    return ["UTC", *sorted(places)]


@cache
def _by_spelling() -> dict[str, str]:
    import icu  # Large, and needed only where a zone is chosen.

    known = available_timezones()
    # Browsers take their zones from ICU, so one that it lacks could not be shown.
    usable = sorted(known.intersection(icu.TimeZone.createEnumeration()) - _MISLEADING)
    current = {name: icu.TimeZone.getIanaID(name) for name in usable}
    current = {name: "UTC" if now in ("Etc/UTC", "Etc/GMT") else now for name, now in current.items()}
    # The sign of Etc/GMT+8 is the opposite of what people mean by GMT+8.
    cities = {name.rpartition("/")[2]: now for name, now in current.items() if not name.startswith("Etc/")}
    return {spelling.lower(): now for spelling, now in (cities | current).items() if now in known}
