"""Intl.NumberFormat: its options become an ICU number skeleton, by the steps that browsers take."""

import re
from functools import lru_cache
from itertools import groupby
from typing import Any

import icu

from .options import Options

# For each option, what its values add to a skeleton. The first value is the default.
_CURRENCY_DISPLAYS = {
    "symbol": "unit-width-short",
    "narrowSymbol": "unit-width-narrow",
    "code": "unit-width-iso-code",
    "name": "unit-width-full-name",
}
_UNIT_DISPLAYS = {"short": "unit-width-short", "narrow": "unit-width-narrow", "long": "unit-width-full-name"}
_SIGNS = {
    "auto": "sign-auto",
    "never": "sign-never",
    "always": "sign-always",
    "exceptZero": "sign-except-zero",
    "negative": "sign-negative",
}
_ROUNDING_MODES = {
    "halfExpand": "half-up",
    "halfTrunc": "half-down",
    "halfEven": "half-even",
    "halfCeil": "half-ceiling",
    "halfFloor": "half-floor",
    "expand": "up",
    "trunc": "down",
    "ceil": "ceiling",
    "floor": "floor",
}
_GROUPINGS = {"auto": "group-auto", "always": "group-on-aligned", "min2": "group-min2", False: "group-off"}
_PRIORITIES = {"auto": "", "morePrecision": "r", "lessPrecision": "s"}
_INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000]
_UNIT = """(?:acre|bit|byte|celsius|centimeter|day|degree|fahrenheit|fluid-ounce|foot|gallon|gigabit|gigabyte
|gram|hectare|hour|inch|kilobit|kilobyte|kilogram|kilometer|liter|megabit|megabyte|meter|microsecond|mile
|mile-scandinavian|milliliter|millimeter|millisecond|minute|month|nanosecond|ounce|percent|petabyte|pound
|second|stone|terabit|terabyte|week|yard|year)"""
# By the numbers of ICU's UNumberFormatFields.
_PART_TYPES = """integer fraction decimal exponentSeparator exponentMinusSign exponentInteger group currency
percentSign literal sign unit compact"""


def format_number(request: str, digits: str) -> str:
    return str(_formatted(request, digits))


def format_to_parts(request: str, digits: str) -> list[dict[str, str]]:
    formatted, position = _formatted(request, digits), icu.ConstrainedFieldPosition()
    text = icu.UnicodeString(str(formatted))
    particular = {
        "sign": "minusSign" if digits.startswith("-") else "plusSign",
        "integer": {"NaN": "nan", "Infinity": "infinity"}.get(digits.lstrip("-"), "integer"),
        "percentSign": "unit" if resolved_options(request)["style"] == "unit" else "percentSign",
    }
    spans = []
    while formatted.nextPosition(position):
        spans.append(
            (range(position.getStart(), position.getLimit()), _PART_TYPES.split()[position.getField()])
        )
    types = ["literal"] * len(text)
    # A separator of groups lies within the integer, so the narrower field comes last.
    for span, name in sorted(spans, key=lambda each: -len(each[0])):
        types[span.start : span.stop] = [particular.get(name, name)] * len(span)
    parts, start = [], 0
    for name, run in groupby(types):
        end = start + len(list(run))
        parts.append({"type": name, "value": str(text[start:end])})
        start = end
    return parts


def resolved_options(request: str) -> dict[str, Any]:
    return _format(request)[1]


def _formatted(request: str, digits: str) -> Any:
    formatter = _format(request)[0]
    if digits.endswith(("NaN", "Infinity")):
        return formatter.formatDoubleToValue(float(digits))
    return formatter.formatDecimalToValue(digits.encode())


@lru_cache(maxsize=64)
def _format(request: str) -> tuple[Any, dict[str, Any]]:
    options = Options(request)
    resolved: dict[str, Any] = {
        "locale": options.locale.toLanguageTag(),
        "numberingSystem": options.numbering_system(),
    }
    skeleton = _style(options, resolved)
    notation = options.choice("notation", ["standard", "scientific", "engineering", "compact"]) or "standard"
    resolved["notation"] = notation
    compact = options.choice("compactDisplay", ["short", "long"]) or "short"
    if notation == "compact":
        resolved["compactDisplay"] = compact
        skeleton.append(f"compact-{compact}")
    elif notation != "standard":
        skeleton.append(notation)
    resolved["minimumIntegerDigits"] = options.integer("minimumIntegerDigits", 1, 21) or 1
    resolved["useGrouping"] = _grouping(options, "min2" if notation == "compact" else "auto")
    sign = _choose(options, resolved, "signDisplay", _SIGNS)
    if resolved.get("currencySign") == "accounting" and sign != "sign-never":
        sign = sign.replace("sign", "sign-accounting").removesuffix("-auto")
    skeleton += [
        sign,
        _GROUPINGS[resolved["useGrouping"]],
        "integer-width/*" + "0" * resolved["minimumIntegerDigits"],
        "rounding-mode-" + _choose(options, resolved, "roundingMode", _ROUNDING_MODES),
        _precision(options, resolved)
        + _choose(options, resolved, "trailingZeroDisplay", {"auto": "", "stripIfInteger": "/w"}),
    ]
    return icu.NumberFormatter.forSkeleton(" ".join(skeleton)).locale(options.locale), resolved


def _choose(options: Options, resolved: dict[str, Any], name: str, stems: dict[str, str]) -> str:
    resolved[name] = options.choice(name, stems) or next(iter(stems))
    return stems[resolved[name]]


def _style(options: Options, resolved: dict[str, Any]) -> list[str]:
    resolved["style"] = style = (
        options.choice("style", ["decimal", "percent", "currency", "unit"]) or "decimal"
    )
    if style in ("decimal", "percent"):
        return ["percent", "scale/100"] if style == "percent" else []
    example = "USD" if style == "currency" else "kilometer-per-hour"
    if (name := options.text(style)) is None:
        raise TypeError(f"The style '{style}' needs the option {style}, such as '{example}'")
    if not re.fullmatch("[A-Za-z]{3}" if style == "currency" else f"(?x){_UNIT}(-per-{_UNIT})?", name):
        raise ValueError(f"{name[:50]!r} is not a {style}. Write one such as '{example}'")
    if style == "unit":
        resolved["unit"] = name
        return [f"unit/{name}", _choose(options, resolved, "unitDisplay", _UNIT_DISPLAYS)]
    resolved["currency"] = name.upper()
    resolved["currencySign"] = options.choice("currencySign", ["standard", "accounting"]) or "standard"
    return [f"currency/{name.upper()}", _choose(options, resolved, "currencyDisplay", _CURRENCY_DISPLAYS)]


def _grouping(options: Options, default: str) -> str | bool:
    if options.flag("useGrouping") is False:
        return False
    if options.get("useGrouping") is True:
        return "always"
    asked = options.choice("useGrouping", ["auto", "always", "min2", "true", "false"])
    return asked if asked and asked in _GROUPINGS else default


def _precision(options: Options, resolved: dict[str, Any]) -> str:
    """Return the skeleton's stem for rounding. This is SetNumberFormatDigitOptions of ECMA-402."""
    priority = _choose(options, resolved, "roundingPriority", _PRIORITIES)
    resolved["roundingIncrement"] = increment = options.integer("roundingIncrement", 1, 5000) or 1
    least, most = _usual_fraction_digits(resolved)
    most = least if increment > 1 else most
    fraction = _digit_range(options, "FractionDigits", 0, 100, (least, most))
    significant = _digit_range(options, "SignificantDigits", 1, 21, (1, 21))
    if not (fraction or significant or priority) and resolved["notation"] == "compact":
        fraction, significant, priority = (0, 0), (1, 2), "r"
        resolved["roundingPriority"] = "morePrecision"
    stems = []
    if priority or not significant:
        least, most = fraction or (least, most)
        resolved |= {"minimumFractionDigits": least, "maximumFractionDigits": most}
        stems.append("." + "0" * least + "#" * (most - least))
    if priority or significant:
        fewest, widest = significant or (1, 21)
        resolved |= {"minimumSignificantDigits": fewest, "maximumSignificantDigits": widest}
        stems.append("@" * fewest + "#" * (widest - fewest) + priority)
    if increment == 1:
        return "/".join(stems)
    if increment not in _INCREMENTS or priority or significant or least != most:
        raise ValueError(
            f"roundingIncrement must be one of {_INCREMENTS}, with a fixed number of fraction digits"
        )
    return f"precision-increment/{increment / 10**most:.{most}f}"


def _usual_fraction_digits(resolved: dict[str, Any]) -> tuple[int, int]:
    if resolved["style"] == "currency" and resolved["notation"] == "standard":
        money = icu.NumberFormat.createCurrencyInstance(icu.Locale(f"en@currency={resolved['currency']}"))
        return money.getMaximumFractionDigits(), money.getMaximumFractionDigits()
    return 0, 0 if resolved["style"] == "percent" else 3


def _digit_range(
    options: Options, name: str, lowest: int, highest: int, usual: tuple[int, int]
) -> tuple[int, int] | None:
    """Return the minimum and the maximum, or None if neither is given."""
    least, most = (options.integer(bound + name, lowest, highest) for bound in ("minimum", "maximum"))
    if most is None:
        return None if least is None else (least, max(least, usual[1]))
    if least is not None and least > most:
        raise ValueError(f"minimum{name} is above maximum{name}")
    return min(usual[0], most) if least is None else least, most
