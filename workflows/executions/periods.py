"""Reads the two times between which a list's runs began."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo

from django.db.models import Q
from django.utils.translation import gettext as _


def read_time(text: str, zone: tzinfo, *, is_end: bool = False) -> datetime:
    """Return the moment that this text names, or raise ValueError. Without an offset it is in `zone`.

    A date alone is that day's first moment or, as a period's end, the next day's.
    """
    text = text.strip()
    try:
        if len(text) <= len("2030-01-31"):
            moment = datetime.combine(date.fromisoformat(text), time.min) + timedelta(days=is_end)
        elif " " in text.partition(":")[2]:
            raise ValueError  # An address turns the + of an offset into a space.
        else:
            moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        message = _(
            "Give a date or a time, such as 2030-01-31 or 2030-01-31T09:30:00+08:00. "
            "In an address, write + as %2B."
        )
        raise ValueError(message) from None


def began_within(start: datetime | None, end: datetime | None) -> Q:
    """Match the runs that began at `start` or later, and before `end`. Raise ValueError if none could."""
    if start and end and start >= end:
        raise ValueError(_("The period must end later than it starts."))
    bounds = {"begin_time__gte": start, "begin_time__lt": end}
    return Q(**{lookup: moment for lookup, moment in bounds.items() if moment})
