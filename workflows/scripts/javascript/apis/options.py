"""The locales and options that a script gives to Intl, read as ECMA-402 reads them."""

import json
import math
import re
from collections.abc import Collection
from typing import Any

import icu

DEFAULT_LOCALE = "en-US"
# ICU would otherwise take what a locale lacks from the server's.
icu.Locale.setDefault(icu.Locale.forLanguageTag(DEFAULT_LOCALE))

_TAG = re.compile(
    r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?(-[a-z\d]{5,8}|-\d[a-z\d]{3})*(-[a-z\d](-[a-z\d]{2,8})+)*",
    re.IGNORECASE | re.ASCII,
)
# With and without its script: ICU has zh_Hans_CN, and people write zh-CN.
_AVAILABLE = {
    spelling
    for name in icu.Locale.getAvailableLocales()
    for spelling in (name, re.sub("_[A-Z][a-z]{3}_", "_", name))
}
_NUMBERING_SYSTEMS = {
    name
    for name in icu.NumberingSystem.getAvailableNames()
    if not icu.NumberingSystem.createInstanceByName(name).isAlgorithmic()
}


class Options:
    """The locales and options of one Intl call, parsed from the text that `request` in intl.js makes."""

    def __init__(self, request: str) -> None:
        tags, self._values = json.loads(request)
        self._tag, name = _look_up([_parse_tag(tag) for tag in tags or [DEFAULT_LOCALE]])
        self.locale = icu.Locale(name)
        """The ICU locale. It has only the keywords that `keyword` adds, since each service heeds its own."""
        self.choice("localeMatcher", ["lookup", "best fit"])

    def get(self, name: str) -> Any:
        return self._values.get(name)

    def text(self, name: str) -> str | None:
        if name not in self._values:
            return None
        return value if isinstance(value := self._values[name], str) else json.dumps(value)

    def flag(self, name: str) -> bool | None:
        return bool(self._values[name]) if name in self._values else None

    def choice(self, name: str, allowed: Collection[str]) -> str | None:
        if (value := self.text(name)) is not None and value not in allowed:
            raise ValueError(f"{name} cannot be {value[:50]!r}. Choose from: {', '.join(allowed)}")
        return value

    def integer(self, name: str, least: int, most: int) -> int | None:
        if name not in self._values:
            return None
        try:
            number = float(self._values[name] or 0)
        except ValueError:
            number = math.nan
        if not least <= number <= most:
            raise ValueError(f"{name} must be a number from {least} to {most}")
        return int(number)

    def extension(self, key: str) -> str | None:
        """Return what the locale's tag says of a key, such as `h23` for `hc` in `en-u-hc-h23`."""
        found = re.search(rf"-u(?:-\w\w+)*?-{key}\b((?:-\w{{3,}})*)", self._tag)
        return found and (found[1][1:] or "true")

    def keyword(self, name: str, key: str, allowed: Collection[str]) -> None:
        """Put an option that the tag can also give into `locale`."""
        if (value := self.text(name) or self.extension(key)) is None:
            return
        if value not in allowed:
            raise ValueError(f"{name} cannot be {value[:50]!r}. Choose from: {', '.join(sorted(allowed))}")
        builder = icu.LocaleBuilder().setLocale(self.locale)
        self.locale = builder.setUnicodeLocaleKeyword(key, value).build()

    def numbering_system(self) -> str:
        self.keyword("numberingSystem", "nu", _NUMBERING_SYSTEMS)
        return icu.NumberingSystem.createInstance(self.locale).getName()


def _parse_tag(tag: Any) -> Any:
    if tag in ("", "default", "und"):
        tag = DEFAULT_LOCALE
    if not isinstance(tag, str) or len(tag) > 100 or not _TAG.fullmatch(tag):
        raise ValueError(f"{str(tag)[:50]!r} is not a locale. Write one such as 'en-US' or 'zh-CN'")
    locale = icu.Locale.forLanguageTag(tag)
    locale.canonicalize()
    return locale


def _look_up(locales: list[Any]) -> tuple[str, str]:
    """Return the tag of the first of these that ICU has data for, and the name of that data."""
    for locale in locales:
        name = locale.getBaseName()
        while name and name not in _AVAILABLE:
            name = name.rpartition("_")[0]
        if name:
            return locale.toLanguageTag(), name
    # A browser would use its user's language, and a script has no user.
    raise ValueError(f"The locale {locales[0].toLanguageTag()!r} is unknown. Write one such as 'en-US'")
