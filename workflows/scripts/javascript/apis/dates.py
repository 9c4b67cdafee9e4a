"""Intl.DateTimeFormat: its options become an ICU pattern, by the steps that browsers take."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import icu

from .options import Options
from .zones import Zone

# For each option, what its values add to a skeleton. The `j` of an hour stands for the hour cycle's letter.
_FIELDS = {
    "weekday": {"narrow": "EEEEE", "long": "EEEE", "short": "EEE"},
    "era": {"narrow": "GGGGG", "long": "GGGG", "short": "GGG"},
    "year": {"2-digit": "yy", "numeric": "y"},
    "month": {"narrow": "MMMMM", "long": "MMMM", "short": "MMM", "2-digit": "MM", "numeric": "M"},
    "day": {"2-digit": "dd", "numeric": "d"},
    "dayPeriod": {"narrow": "BBBBB", "long": "BBBB", "short": "B"},
    "hour": {"2-digit": "jj", "numeric": "j"},
    "minute": {"2-digit": "mm", "numeric": "m"},
    "second": {"2-digit": "ss", "numeric": "s"},
    "fractionalSecondDigits": {"1": "S", "2": "SS", "3": "SSS"},
    "timeZoneName": {
        "long": "zzzz",
        "short": "z",
        "longOffset": "OOOO",
        "shortOffset": "O",
        "longGeneric": "vvvv",
        "shortGeneric": "v",
    },
}
_DATE = {"weekday", "year", "month", "day"}
_TIME = {"dayPeriod", "hour", "minute", "second", "fractionalSecondDigits"}
# By method: the options that turn its defaults off, and the fields that it shows by default.
_DEFAULTS = {
    "DateTimeFormat": (_DATE | _TIME, ["year", "month", "day"]),
    "toLocaleString": (_DATE | _TIME, ["year", "month", "day", "hour", "minute", "second"]),
    "toLocaleDateString": (_DATE, ["year", "month", "day"]),
    "toLocaleTimeString": (_TIME, ["hour", "minute", "second"]),
}
_STYLES = {name: getattr(icu.DateFormat, name.upper()) for name in ("full", "long", "medium", "short")}
_HOUR_LETTERS = {"h11": "K", "h12": "h", "h23": "H", "h24": "k"}
_CALENDARS = """buddhist coptic ethiopic gregory hebrew indian islamic islamic-civil islamic-tbla
islamic-umalqura japanese persian roc"""
_PART_TYPES = {
    letter: name
    for letters, name in {
        "G": "era",
        "y": "year",
        "ML": "month",
        "d": "day",
        "Ec": "weekday",
        "abB": "dayPeriod",
        "hHkK": "hour",
        "m": "minute",
        "s": "second",
        "S": "fractionalSecond",
        "zOv": "timeZoneName",
    }.items()
    for letter in letters
}
# A pattern is made of fields, each a run of one letter, and of the text between them, which may be quoted.
_PIECE = re.compile(r"([A-Za-z])\1*|(?:'[^']*'|[^A-Za-z'])+")


class _Format(NamedTuple):
    formatter: Any
    locale: Any
    zone: Zone
    resolved: dict[str, Any]


def format_date(request: str, method: str, milliseconds: int) -> str:
    found = _format(request, method)
    return _apply(found.formatter, found.zone, milliseconds)


def format_to_parts(request: str, milliseconds: int) -> list[dict[str, str]]:
    formatter, locale, zone, _resolved = _format(request, "DateTimeFormat")
    whole, pattern = _apply(formatter, zone, milliseconds), formatter.toPattern()
    partial = icu.SimpleDateFormat(pattern, locale)
    partial.setCalendar(formatter.getCalendar())
    parts, done = [], 0
    # PyICU gives no fields' positions, so each ends where the pattern up to it ends.
    for piece in _PIECE.finditer(pattern):
        partial.applyPattern(pattern[: piece.end()])
        start = _apply(partial, zone, milliseconds)
        if not whole.startswith(start):
            raise ValueError("formatToParts is not available in scripts for these options. Use format")
        parts.append({"type": _PART_TYPES.get(piece[1], "literal"), "value": start[done:]})
        done = len(start)
    return parts


def resolved_options(request: str) -> dict[str, Any]:
    return _format(request, "DateTimeFormat").resolved


def _apply(formatter: Any, zone: Zone, milliseconds: int) -> str:
    # PyICU takes seconds as a float, which must not fall just short of its millisecond.
    seconds = (milliseconds + 0.25) / 1000
    formatter.setTimeZone(zone.at(seconds))
    # Browsers keep a plain space before AM and PM, since pages depend on it.
    return formatter.format(seconds).replace("\N{NARROW NO-BREAK SPACE}", " ")


@lru_cache(maxsize=64)
def _format(request: str, method: str) -> _Format:
    options = Options(request)
    options.choice("formatMatcher", ["basic", "best fit"])
    options.keyword("calendar", "ca", _CALENDARS.split())
    numbering_system = options.numbering_system()
    zone = Zone("UTC" if (name := options.text("timeZone")) is None else name)
    generator = icu.DateTimePatternGenerator.createInstance(options.locale)
    cycle = _hour_cycle(options, generator)
    fields = {name: value for name, values in _FIELDS.items() if (value := options.choice(name, values))}
    styles = {name: value for name in ("dateStyle", "timeStyle") if (value := options.choice(name, _STYLES))}

    def from_skeleton(skeleton: str) -> Any:
        letter = _HOUR_LETTERS[cycle]
        lengths = icu.UDateTimePatternMatchOptions.HOUR_FIELD_LENGTH
        pattern = generator.getBestPattern(re.sub("[jhHkK]", letter, skeleton), lengths)
        pattern = _PIECE.sub(lambda piece: letter * len(piece[0]) if _is_hour(piece) else piece[0], pattern)
        return icu.SimpleDateFormat(pattern, options.locale)

    if styles:
        _check_styles(styles, fields, method)
        date, time = (
            _STYLES.get(styles.get(name, ""), icu.DateFormat.NONE) for name in ("dateStyle", "timeStyle")
        )
        formatter = icu.DateFormat.createDateTimeInstance(date, time, options.locale)
        if _cycle_of(formatter.toPattern()) not in (None, cycle):
            formatter = from_skeleton(re.sub("[abB]", "", generator.getSkeleton(formatter.toPattern())))
    else:
        enough, defaults = _DEFAULTS[method]
        if enough.isdisjoint(fields):
            fields |= dict.fromkeys(defaults, "numeric")
        formatter = from_skeleton("".join(_FIELDS[name][fields[name]] for name in _FIELDS if name in fields))

    if (calendar := formatter.getCalendar().getType()) == "gregorian":
        # JavaScript's dates are Gregorian before 1582 too.
        proleptic = icu.GregorianCalendar(options.locale)
        proleptic.setGregorianChange(-(2.0**53) / 1000)
        formatter.setCalendar(proleptic)
    resolved: dict[str, Any] = {
        "locale": options.locale.toLanguageTag(),
        "calendar": calendar.replace("gregorian", "gregory"),
        "numberingSystem": numbering_system,
        "timeZone": zone.name,
    }
    if _cycle_of(formatter.toPattern()):
        resolved |= {"hourCycle": cycle, "hour12": cycle in ("h11", "h12")}
    return _Format(formatter, options.locale, zone, resolved | (styles or _fields_of(formatter.toPattern())))


def _check_styles(styles: dict[str, str], fields: dict[str, str], method: str) -> None:
    if fields:
        raise TypeError(f"{next(iter(styles))} cannot be combined with {next(iter(fields))}")
    refused = {"toLocaleDateString": "timeStyle", "toLocaleTimeString": "dateStyle"}.get(method)
    if refused in styles:
        raise TypeError(f"{method} takes no {refused}. Use toLocaleString")


def _hour_cycle(options: Options, generator: Any) -> str:
    asked = options.choice("hourCycle", _HOUR_LETTERS) or options.extension("hc")
    if (twelve := options.flag("hour12")) is not None:
        # Japan calls noon 0 p.m.
        in_japan = icu.Locale(options.locale.getName()).addLikelySubtags().getCountry() == "JP"
        return ("h11" if in_japan else "h12") if twelve else "h23"
    return asked if asked in _HOUR_LETTERS else _cycle_of(generator.getBestPattern("j")) or "h23"


def _is_hour(piece: re.Match[str]) -> bool:
    return _PART_TYPES.get(piece[1]) == "hour"


def _cycle_of(pattern: str) -> str | None:
    letters = {piece[1] for piece in _PIECE.finditer(pattern)}
    return next((cycle for cycle, letter in _HOUR_LETTERS.items() if letter in letters), None)


def _fields_of(pattern: str) -> dict[str, Any]:
    """Return the options that describe a pattern, which a locale may have made wider than was asked."""
    usual = str.maketrans("LchHkKb", "MEjjjjB")
    runs = {piece[0].translate(usual) for piece in _PIECE.finditer(pattern) if piece[1]}
    runs |= {letter * 3 for letter in "EG" if letter in runs}
    return {
        name: int(value) if value.isdigit() else value
        for name, values in _FIELDS.items()
        for value, run in values.items()
        if run in runs
    }
