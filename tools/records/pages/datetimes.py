"""Shows, reads and searches for a DATETIME by the clocks of the member's time zone.

When those clocks change, they skip some times or show them twice. Neither is guessed at.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from agent_platform import times
from agent_platform.errors import PlatformError
from tools.records.tables import values

_PICKED = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?")
# A year, and as many of the month, day, hour, minute and second as are given.
_PERIOD = re.compile(
    r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?)(?:[ T日]+(\d\d?)(?::(\d\d)(?::(\d\d))?)?)?)?)?[-/.:年月日]?"
)
# As `text` spells it, so that a time which is copied from the list finds its row.
_OFFSET = re.compile(r" UTC(?:(?P<sign>[+-])(?P<hours>1?\d)(?::(?P<minutes>\d\d))?)?$", re.IGNORECASE)


def text(stored: Any, zone: tzinfo) -> str:
    """Spell a stored moment for reading. An approval may hold other text, from before its column changed."""
    if (moment := values.parse_moment(stored)) is None:
        return str(stored)
    return times.shown(moment, zone, seconds=bool(moment.second))


def input_value(stored: str, zone: tzinfo) -> str:
    """Return what a control holds for a stored moment: the clocks' time, with an offset if it needs one."""
    moment = times.in_zone(datetime.fromisoformat(stored), zone)
    clock = moment.replace(tzinfo=None)
    is_clear = moment.tzinfo is zone and len(_occurrences(clock, zone)) == 1
    return (clock if is_clear else moment).isoformat()


def read(typed: str, zone: tzinfo) -> str:
    """Return the moment that is meant, with its offset. Any other text is left for the column to refuse."""
    clock = values.parse_moment(typed)
    if clock is None or clock.tzinfo:
        return typed
    found = _occurrences(clock, zone)
    if len(found) == 1:
        return found[0].isoformat()
    if found:
        message = _(
            "The clocks in %(zone)s go back that day, and show this time twice. Choose which you mean."
        )
    else:
        message = _("The clocks in %(zone)s go forward that day, and skip this time. Choose another.")
    raise PlatformError("ROW_INVALID", message % {"zone": times.zone_title(zone)})


def spans(phrase: str, zone: tzinfo) -> list[tuple[str, str]]:
    """Return the starts and ends, in UTC, of what a phrase such as `2030-01` or `2030/1/31` names."""
    if offset := _OFFSET.search(phrase):
        hours, minutes = int(offset["hours"] or 0), int(offset["minutes"] or 0)
        sign = -1 if offset["sign"] == "-" else 1
        phrase, zone = phrase[: offset.start()], timezone(sign * timedelta(hours=hours, minutes=minutes))
    if not (found := _PERIOD.fullmatch(phrase)):
        return []
    parts = [int(part) for part in found.groups() if part]
    year, month, day, hour, minute, second = parts + [1, 1, 1, 0, 0, 0][len(parts) :]
    try:
        start = datetime(year, month, day, hour, minute, second, tzinfo=zone)
        if len(parts) > 3:
            length = timedelta(seconds=60 ** (6 - len(parts)))
            starts = (each.astimezone(UTC) for each in _occurrences(start.replace(tzinfo=None), zone))
            periods = [(each, each + length) for each in starts]
        elif len(parts) == 3:
            periods = [(start, start + timedelta(days=1))]
        else:
            years, months = divmod(month if len(parts) == 2 else 12, 12)
            periods = [(start, start.replace(year=year + years, month=months + 1))]
        return [(values.moment_text(first), values.moment_text(end)) for first, end in periods]
    except (ValueError, OverflowError):
        return []


def _occurrences(clock: datetime, zone: tzinfo) -> list[datetime]:
    """Return the moments at which the zone's clocks show this time: as a rule one, else none or two."""
    first, second = (clock.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    # Their offsets are those before and after a change of the clocks.
    change = (second.utcoffset() or timedelta()) - (first.utcoffset() or timedelta())
    if not change:
        return [first]
    return [first, second] if change < timedelta() else []


class MomentInput(forms.TextInput):
    """A box for a date and time. Under one that the clocks show twice, it asks which of the two is meant."""

    template_name = "records/moment_input.html"

    def __init__(self, zone: tzinfo, placeholder: str, *, picker: bool) -> None:
        super().__init__({"placeholder": placeholder or False})
        self._zone, self._picker = zone, picker

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        both = self._both(value)
        text = both[0].replace(tzinfo=None).isoformat() if both else value
        context = super().get_context(name, text, attrs)
        # A browser's picker would drop anything else, such as microseconds.
        if self._picker and (not text or _PICKED.fullmatch(text)):
            context["widget"]["type"] = "datetime-local"
            context["widget"]["attrs"]["step"] = 1
        labels = _("The first time, at %(offset)s"), _("The second time, at %(offset)s")
        context["both"] = [
            (each.isoformat(), label % {"offset": times.offset_name(each)}, each.isoformat() == value)
            for each, label in zip(both, labels, strict=False)
        ]
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        # A choice counts only for the time that it was offered for.
        typed, chosen = data.get(name), data.get(f"which-{name}")
        return chosen if chosen in [each.isoformat() for each in self._both(typed)] else typed

    def _both(self, value: Any) -> list[datetime]:
        """Return the two moments that the text may mean, or none if the clocks don't repeat its time."""
        moment = values.parse_moment(value)
        found = _occurrences(moment.replace(tzinfo=None), self._zone) if moment else []
        is_ours = moment and moment.utcoffset() in (None, *(each.utcoffset() for each in found))
        return found if len(found) > 1 and is_ours else []
