"""Orders numbers, dates, times of day and words. A value compares only with its own kind."""

import re
from datetime import date
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d{1,9})?", re.ASCII)
_CLOCK = r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(:(?P<second>([0-5]\d|60)([.,]\d{1,12})?))?"
_DAY = r"(?P<year>\d{4})[-/年](?P<month>\d\d?)[-/月](?P<day>\d\d?)日?"
_OFFSET = r"( ?(Z|UTC|GMT|(?P<sign>[+-])(?P<hours>[01]\d|2[0-3])(:?(?P<minutes>[0-5]\d))?)(\[[\w/+-]+\])?)?"
_MOMENT = re.compile(rf"{_DAY}([T ]{_CLOCK}{_OFFSET})?", re.ASCII | re.IGNORECASE)
_COMPACT_MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d.{0,20})", re.ASCII)
_MAIL_DATE = re.compile(r"(\w{3}, )?\d\d? \w{3} \d{4} \d\d:\d\d(:\d\d)? (GMT|UTC|[+-]\d{4})", re.ASCII)
_TIME_OF_DAY = re.compile(_CLOCK, re.ASCII)
# Amounts and dates that cannot be read for certain. As words, "10,000" would come before "9,000".
_UNREADABLE = re.compile(
    r"[+-]?[$€£¥￥]? ?[+-]?\d[\d,]*+(\.[\d,]++)? ?[$€£元%]?"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}([T ,].*)?"
    rf"|{_DAY}([T ]\d.*)?"
)


class Moment(NamedTuple):
    day: date
    """As it is written, whatever its offset."""
    instant: Decimal | None
    """In seconds, with every digit of the fraction. A date alone has none."""


class TimeOfDay(NamedTuple):
    seconds: Decimal


def sort_keys(left: Any, right: Any) -> tuple[Any, Any] | None:
    """Return two keys that order as the values do, or None if the values are unlike."""
    first, second = comparable(left), comparable(right)
    if isinstance(first, Moment) and isinstance(second, Moment):
        return _moment_keys(first, second)
    return (first, second) if first is not None and type(first) is type(second) else None


def same_moment(left: str, right: str) -> bool:
    if not ((first := _moment(left.strip())) and (second := _moment(right.strip()))):
        return False
    one, other = _moment_keys(first, second)
    return one == other


def comparable(value: Any) -> Decimal | Moment | TimeOfDay | str | None:
    """Return a value as a number, a moment, a time of day or words, or None if it has no order."""
    if (found := number(value)) is not None or not isinstance(value, str):
        return found
    text = value.strip()
    if moment := _moment(text):
        return moment
    if clock := _TIME_OF_DAY.fullmatch(text):
        return TimeOfDay(_seconds(clock))
    return None if _UNREADABLE.fullmatch(text) else value


def number(value: Any) -> Decimal | None:
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float) or (isinstance(value, str) and _NUMBER.fullmatch(value.strip())):
        return Decimal(value if isinstance(value, int) else str(value).strip())
    return None


def _moment_keys(first: Moment, second: Moment) -> tuple[Any, Any]:
    # A date means its whole day, as it does in a search of rows.
    if first.instant is None or second.instant is None:
        return first.day, second.day
    return first.instant, second.instant


def _moment(text: str) -> Moment | None:
    """Read a date, or a date and a time. Without an offset it is in UTC, as in tables."""
    try:
        if _MAIL_DATE.fullmatch(text):
            text = parsedate_to_datetime(text).isoformat()
        elif compact := _COMPACT_MOMENT.fullmatch(text):
            text = compact.expand(r"\1-\2-\3T\4:\5:\6")
        if not (found := _MOMENT.fullmatch(text)):
            return None
        day = date(int(found["year"]), int(found["month"]), int(found["day"]))
    except ValueError:
        return None
    if found["hour"] is None:
        return Moment(day, None)
    offset = int(found["hours"] or 0) * 3600 + int(found["minutes"] or 0) * 60
    start = day.toordinal() * 86_400 + (offset if found["sign"] == "-" else -offset)
    return Moment(day, start + _seconds(found))


def _seconds(clock: re.Match[str]) -> Decimal:
    seconds = Decimal((clock["second"] or "0").replace(",", "."))
    return int(clock["hour"]) * 3600 + int(clock["minute"]) * 60 + seconds
