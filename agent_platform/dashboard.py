"""The admin's home page. An app adds to it in a `panels` module."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.monitoring import readiness
from agent_platform.pages import identity_of
from agent_platform.tenancy.identity import Identity

DAYS = 14
COLOURS = {
    "success": "#22a55e",
    "error": "#ef4444",
    "warning": "#f59e0b",
    "info": "#3b82f6",
    "primary": "#a855f7",
    "": "#9ca3af",
}
"""Each tone's colour, which shows on both a light page and a dark one."""


class Period(NamedTuple):
    """The days that the dashboard covers: whole ones in the member's time zone, ending with today."""

    days: list[date]

    @property
    def start(self) -> datetime:
        return self.span(self.days[0])[0]

    @property
    def end(self) -> datetime:
        return self.span(self.days[-1])[1]

    @staticmethod
    def span(day: date) -> tuple[datetime, datetime]:
        """Return the first moment of a day, and that of the next."""
        midnight = datetime.combine(day, time(), timezone.get_current_timezone())
        return midnight, midnight + timedelta(days=1)


class Series(NamedTuple):
    label: object
    values: Sequence[float]
    """A value for each day of the period."""
    tone: str = ""
    line: bool = False
    """Drawn as a line on an axis of its own. The others are stacked bars."""


class Bar(NamedTuple):
    label: object
    value: int
    tone: str = ""
    url: str = ""

    @property
    def colour(self) -> str:
        return COLOURS[self.tone]


@dataclass(frozen=True)
class Panel:
    """A card on the dashboard. With neither series nor bars, it shows `empty`, which says what to do next."""

    title: str
    url: str
    empty: str
    figures: Sequence[tuple[str, object]] = ()
    series: Sequence[Series] = ()
    bars: Sequence[Bar] = ()

    @property
    def longest(self) -> int:
        return max(bar.value for bar in self.bars)


Source = Callable[[Identity, Period], Panel]

_sources: list[tuple[int, Sequence[str], Source]] = []


def panel(*permissions: str, order: int = 100) -> Callable[[Source], Source]:
    """Register a function that returns a Panel, for members who hold any of these permissions."""

    def register(source: Source) -> Source:
        _sources.append((order, permissions, source))
        _sources.sort(key=lambda each: each[0])
        return source

    return register


def context(request: HttpRequest, given: dict[str, Any]) -> dict[str, Any]:
    """Return the dashboard template's context. This is unfold's DASHBOARD_CALLBACK."""
    identity, today = identity_of(request), timezone.localdate(clock.now())
    period = Period([today - timedelta(days=ago) for ago in reversed(range(DAYS))])
    panels = [
        source(identity, period)
        for _order, permissions, source in _sources
        if identity and any(map(identity.can, permissions))
    ]
    shown = [(each, each.series and _chart(each.series, period)) for each in panels]
    # The watch has checked since, so the page waits for no server.
    report = readiness.check(max_age=2 * readiness.WATCH_SECONDS)
    return given | {"title": _("Dashboard"), "panels": shown, "readiness": report}


def _chart(series: Sequence[Series], period: Period) -> dict[str, str]:
    """Return the data and the options for Chart.js, as JSON."""
    datasets = [
        {
            "label": str(each.label),
            "data": list(each.values),
            **dict.fromkeys(("backgroundColor", "borderColor"), COLOURS[each.tone]),
            **(
                {"type": "line", "yAxisID": "own", "order": -1, "borderWidth": 2, "pointRadius": 2}
                if each.line
                else {"maxBarThickness": 28}
            ),
        }
        for each in series
    ]
    grey = {"color": COLOURS[""]}
    y_axis = {"beginAtZero": True, "border": {"display": False}, "ticks": grey | {"maxTicksLimit": 5}}
    scales = {
        "x": {
            "stacked": True,
            "grid": {"display": False},
            "ticks": grey | {"maxRotation": 0, "maxTicksLimit": 7},
        },
        "y": {**y_axis, "stacked": True, "ticks": grey | {"maxTicksLimit": 5, "precision": 0}},
        "own": {**y_axis, "display": "auto", "position": "right", "grid": {"display": False}},
    }
    options = {
        "animation": False,
        "maintainAspectRatio": False,
        "interaction": {"mode": "index", "intersect": False},
        "plugins": {"legend": {"position": "bottom", "labels": grey | {"boxWidth": 10, "boxHeight": 10}}},
        "scales": scales,
    }
    labels = [date_format(day, "m-d") for day in period.days]
    return {"data": json.dumps({"labels": labels, "datasets": datasets}), "options": json.dumps(options)}
