"""Time zones, with their names from ICU and their offsets from tzdata, whose rules are more recent."""

import re
from datetime import datetime, timedelta
from importlib.resources import files
from io import BytesIO
from typing import Any
from zoneinfo import ZoneInfo

import icu

_DATA = files("tzdata")
_FILES = {
    name.lower(): (name, _DATA.joinpath("zoneinfo", name).read_bytes())
    for name in _DATA.joinpath("zones").read_text("ascii").split()
}
_NAMED = set(icu.TimeZone.createEnumeration())
_OFFSET = re.compile(r"([+-])([01]\d|2[0-3])(?::?([0-5]\d))?", re.ASCII)
_YEAR_9999 = 253_370_764_800


class Zone:
    def __init__(self, name: str) -> None:
        self._rules = None
        name = "UTC" if name.upper() in ("GMT", "ETC/GMT", "ETC/UTC") else name
        if offset := _OFFSET.fullmatch(name):
            self.name = f"{offset[1]}{offset[2]}:{offset[3] or '00'}"
            self._named = icu.TimeZone.createTimeZone(f"GMT{self.name}")
        elif name.lower() in _FILES:
            self.name, rules = _FILES[name.lower()]
            self._rules = ZoneInfo.from_file(BytesIO(rules))
            self._named = icu.TimeZone.createTimeZone(self.name if self.name in _NAMED else "GMT")
        elif name in _NAMED:  # Old abbreviations, such as PST.
            self.name, self._named = name, icu.TimeZone.createTimeZone(name)
        else:
            raise ValueError(f"{name[:50]!r} is not a time zone. Write one such as 'Asia/Tokyo' or 'UTC'")

    def at(self, seconds: float) -> Any:
        """Return the ICU zone to format this moment in."""
        if self._rules and 0 <= seconds < _YEAR_9999:
            offset = datetime.fromtimestamp(seconds, self._rules).utcoffset() or timedelta()
            milliseconds = offset // timedelta(milliseconds=1)
            if milliseconds != sum(self._named.getOffset(seconds, False)):
                return icu.SimpleTimeZone(milliseconds, "Etc/Unknown")
        return self._named
