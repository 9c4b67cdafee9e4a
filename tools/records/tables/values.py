"""Validates and normalises a column's values, alike on every database.

A value has one form throughout, the JSON in which rows are read: a DECIMAL is text with all its places, and
dates and times are ISO 8601 text in UTC.
"""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Context, Decimal
from functools import reduce
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from tools.changes import is_known

if TYPE_CHECKING:
    from tools.records.tables.specs import Column

TEXTS = ("STRING", "TEXT", "LONG_TEXT")
INTEGER_BITS = {"TINYINT": 8, "INT": 32, "LONG": 64}
NUMBERS = (*INTEGER_BITS, "DECIMAL")
TEXT_BYTES = 65_535

_FLOAT_DIGITS = 15
_EXACT = Context(prec=2500)  # Enough for the sum of any two numbers that _NUMBER matches.
_NUMBER = re.compile(r"[+-]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][+-]?\d{1,3})?")
_DAY = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?(.{0,40})")
_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


def clean(column: "Column", value: Any) -> Any:
    """Return a value as the column would hold it, or raise a ValueError that says why not. None is kept."""
    kind = column.column_type
    if isinstance(value, date | Decimal):  # As a page's form gives them.
        value = str(value)
    if isinstance(value, str) and kind not in (*TEXTS, "JSON"):
        value = value.strip() or None
    return None if value is None else _CLEANERS[kind](column, value)


def clean_if_possible(column: "Column", value: Any) -> Any:
    try:
        return clean(column, value) if is_known(value) else value
    except ValueError:
        return value


def same(one: Any, other: Any) -> bool:
    """Tell whether two values are equal as JSON. Python's own equality takes true for 1."""
    return jsontext.dumps(one) == jsontext.dumps(other)


def quoted(value: Any) -> str:
    """Return a value as short JSON text, for a message."""
    text = surrogates.escape(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= 60 else text[:60] + "…"


def decimal_text(number: Decimal, scale: int) -> str:
    return f"{number.quantize(Decimal(1).scaleb(-scale), context=_EXACT) or Decimal(0):.{scale}f}"


def total(*numbers: Any) -> str:
    """Add numbers exactly, and return the sum as text. Anything else among them is a ValueError."""
    return str(reduce(_EXACT.add, map(_number, numbers)))


def difference(number: Any, less: Any) -> str:
    return str(_EXACT.subtract(_number(number), _number(less)))


def whole_day(value: Any) -> tuple[str, str] | None:
    """Return the first and the last moment, in UTC, of a date that is given without a time."""
    try:
        day, rest = _day(value.strip() if isinstance(value, str) else value)
    except ValueError:
        return None
    return None if rest else (f"{day}T00:00:00Z", f"{day}T23:59:59.999999Z")


def parse_moment(value: Any) -> datetime | None:
    """Return the date and time that a text spells, if it does. It is naive unless the text has an offset."""
    try:
        day, rest = _day(value)
        return parse_datetime(f"{day}T{rest.removeprefix('T').strip() or '00:00'}")
    except ValueError:
        return None


def moment_text(moment: datetime) -> str:
    in_utc = moment.astimezone(UTC) if moment.tzinfo else moment
    return in_utc.replace(tzinfo=None).isoformat() + "Z"


def _wrong(wanted: str, value: Any) -> ValueError:
    return ValueError(_("Must be %(wanted)s, not %(given)s.") % {"wanted": wanted, "given": quoted(value)})


def _text(column: "Column", value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _wrong(_("text"), value)
    text = str(value)
    if column.length and len(text) > column.length:
        message = _("Has %(count)d characters, and at most %(limit)d fit. Shorten it.")
        raise ValueError(message % {"count": len(text), "limit": column.length})
    if "\0" in text:
        raise ValueError(_("Holds a NUL character. Remove it."))
    surrogates.refuse(text)
    size = len(text.encode())
    limit = TEXT_BYTES if column.column_type == "TEXT" else settings.AGENT_MAX_VALUE_BYTES
    if size > limit:
        message = _("Has %(count)d bytes, and at most %(limit)d fit. Shorten it.")
        raise ValueError(message % {"count": size, "limit": limit})
    return text


def _number(value: Any) -> Decimal:
    if not isinstance(value, str | int | float) or not _NUMBER.fullmatch(str(value)):
        raise _wrong(_("a number such as 1234.5"), value)
    number = Decimal(str(value))
    if isinstance(value, float) and len(number.normalize().as_tuple().digits) > _FLOAT_DIGITS:
        message = _("%(given)s has more digits than a JSON number keeps. Round it, or send it as text.")
        raise ValueError(message % {"given": value})
    return number


def _integer(column: "Column", value: Any) -> int:
    number = _number(value)
    if number != number.to_integral_value():
        raise _wrong(_("a whole number"), value)
    bound = 2 ** (INTEGER_BITS[column.column_type] - 1)
    if not -bound <= number < bound:
        raise _wrong(_("from %(least)d to %(most)d") % {"least": -bound, "most": bound - 1}, value)
    return int(number)


def _decimal(column: "Column", value: Any) -> str:
    number, scale = _number(value), column.scale or 0
    whole = (column.length or 0) - scale
    if number.copy_abs() >= 10**whole:
        raise _wrong(_("a number with at most %(count)d digits before the point") % {"count": whole}, value)
    text = decimal_text(number, scale)
    if Decimal(text) != number:
        raise _wrong(_("a number with at most %(count)d decimal places") % {"count": scale}, value)
    return text


def _boolean(column: "Column", value: Any) -> bool:
    truth = _TRUTH.get(str(value).lower()) if isinstance(value, str | int) else None
    if truth is None:
        raise _wrong(_("true or false"), value)
    return truth


def _day(value: Any) -> tuple[date, str]:
    """Return the date that starts a text, and the rest. The year must come first, as 01/02 is ambiguous."""
    if isinstance(value, str) and (found := _DAY.fullmatch(value)) and int(found[1]) >= 1000:
        return date(int(found[1]), int(found[2]), int(found[3])), found[4].upper()
    raise ValueError


def _date(column: "Column", value: Any) -> str:
    try:
        day, rest = _day(value)
        if re.fullmatch(r"([T ]00:00(:00(\.0+)?)?(Z|\+00:00)?)?", rest):
            return day.isoformat()
    except ValueError:
        pass
    raise _wrong(_("a date with the year first and no time, such as 2030-01-31"), value)


def _datetime(column: "Column", value: Any) -> str:
    with suppress(ValueError, OverflowError):
        if moment := parse_moment(value):
            return moment_text(moment)
    raise _wrong(_("a date and time with the year first, such as 2030-01-31T09:30:00Z"), value)


def _json(column: "Column", value: Any) -> Any:
    try:
        jsontext.checked_dumps(
            value,
            _("The value"),
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH,
        )
    except PlatformError as error:
        raise ValueError(error.message) from None
    return value


_CLEANERS: dict[str, Callable[["Column", Any], Any]] = {
    **dict.fromkeys(TEXTS, _text),
    **dict.fromkeys(INTEGER_BITS, _integer),
    "DECIMAL": _decimal,
    "BOOLEAN": _boolean,
    "DATE": _date,
    "DATETIME": _datetime,
    "JSON": _json,
}
