"""Sorting and letter case by a locale's rules."""

import re
from functools import lru_cache
from typing import Any

import icu

from .options import Options

_Attribute, _Value = icu.UCollAttribute, icu.UCollAttributeValue
_STRENGTHS = {
    "base": _Value.PRIMARY,
    "accent": _Value.SECONDARY,
    "case": _Value.PRIMARY,
    "variant": _Value.TERTIARY,
}
_FIRST_CASES = {"upper": _Value.UPPER_FIRST, "lower": _Value.LOWER_FIRST, "false": _Value.OFF}
_COLLATIONS = "compat dict emoji eor phonebk phonetic pinyin stroke trad unihan zhuyin"


def sort_key(request: str, text: str) -> str:
    """Return a string that sorts by its code units as the text sorts in the locale."""
    return _collator(request)[0].getSortKey(text)[:-1].decode("latin-1")


def resolved_options(request: str) -> dict[str, Any]:
    return _collator(request)[1]


def change_case(request: str, text: str, upper: bool) -> str:
    change, locale = icu.UnicodeString.toUpper if upper else icu.UnicodeString.toLower, _locale(request)
    # PyICU would replace a lone surrogate.
    return re.sub("[^\ud800-\udfff]+", lambda run: str(change(icu.UnicodeString(run[0]), locale)), text)


@lru_cache(maxsize=64)
def _locale(request: str) -> Any:
    return Options(request).locale


@lru_cache(maxsize=64)
def _collator(request: str) -> tuple[Any, dict[str, Any]]:
    options = Options(request)
    tag = options.locale.toLanguageTag()
    if (usage := options.choice("usage", ["sort", "search"]) or "sort") == "search":
        options.locale.setKeywordValue("collation", "search")
    else:
        options.keyword("collation", "co", _COLLATIONS.split())
    collator = icu.Collator.createInstance(options.locale)
    sensitivity = options.choice("sensitivity", _STRENGTHS) or "variant"
    if (numeric := options.flag("numeric")) is None:
        numeric = options.extension("kn") == "true"
    collator.setAttribute(_Attribute.NORMALIZATION_MODE, _Value.ON)
    collator.setAttribute(_Attribute.STRENGTH, _STRENGTHS[sensitivity])
    collator.setAttribute(_Attribute.CASE_LEVEL, _Value.ON if sensitivity == "case" else _Value.OFF)
    collator.setAttribute(_Attribute.NUMERIC_COLLATION, _Value.ON if numeric else _Value.OFF)
    if (first := options.choice("caseFirst", _FIRST_CASES) or options.extension("kf")) in _FIRST_CASES:
        collator.setAttribute(_Attribute.CASE_FIRST, _FIRST_CASES[first])
    if (ignore := options.flag("ignorePunctuation")) is not None:
        collator.setAttribute(
            _Attribute.ALTERNATE_HANDLING, _Value.SHIFTED if ignore else _Value.NON_IGNORABLE
        )
    first_cases = {value: name for name, value in _FIRST_CASES.items()}
    return collator, {
        "locale": tag,
        "usage": usage,
        "sensitivity": sensitivity,
        "ignorePunctuation": collator.getAttribute(_Attribute.ALTERNATE_HANDLING) == _Value.SHIFTED,
        "collation": options.text("collation") or options.extension("co") or "default",
        "numeric": numeric,
        "caseFirst": first_cases[collator.getAttribute(_Attribute.CASE_FIRST)],
    }
