"""The time zones that a schedule's picker offers, with the other names by which people look for them."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple
from zoneinfo import available_timezones

from agent_platform import times

# Other cities, and abbreviations, by which people know a zone.
_BETTER_KNOWN = {
    "America/Denver": ["MST", "MDT"],
    "America/Los_Angeles": ["PST", "PDT"],
    "America/New_York": ["EST", "EDT"],
    "Asia/Kolkata": ["Delhi", "Mumbai"],
    "Asia/Shanghai": ["Beijing", "北京"],
}


class ZoneChoice(NamedTuple):
    name: str
    description: str
    """As in "India Standard Time"."""
    aliases: list[str]
    """Its city in English and in the reader's language, its description, and its former names."""


@cache
def offered(language: str) -> list[ZoneChoice]:
    import icu  # Large, and needed only where a zone is chosen.

    other_names = defaultdict(list)
    for name in sorted(available_timezones()):
        other_names[times.find_zone(name)].append(name)
    locale = icu.Locale(language)
    city, generic = icu.SimpleDateFormat("VVV", locale), icu.SimpleDateFormat("vvvv", locale)
    zones = []
    for name in times.zone_choices():
        words = []
        for pattern in (generic, city) if name != "UTC" else ():
            pattern.setTimeZone(icu.TimeZone.createTimeZone(name))
            words.append(pattern.format(icu.Calendar.getNow()))
        cities = map(times.city, other_names[name])
        aliases = dict.fromkeys([*cities, *words, *other_names[name], *_BETTER_KNOWN.get(name, [])])
        zones.append(ZoneChoice(name, words[0] if words else "", list(aliases)))
    return zones
