"""Lengths of time, written as seconds or in ISO 8601."""

import re
from datetime import timedelta
from typing import Annotated, Any

import isodate
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BeforeValidator, WithJsonSchema

from workflows.dsl import paths


def _seconds(value: Any) -> float:
    seconds = value if paths.json_type(value) == "number" else _parse(value)
    if seconds < 0:
        raise ValueError(_("A duration cannot be negative."))
    if seconds > timedelta(days=settings.AGENT_MAX_WAIT_DAYS).total_seconds():
        raise ValueError(_("A wait may last %(days)d days at most.") % {"days": settings.AGENT_MAX_WAIT_DAYS})
    return seconds


def _parse(value: Any) -> float:
    text = value.strip().upper() if isinstance(value, str) else ""
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    try:
        duration = isodate.parse_duration(text)
    except (ValueError, OverflowError):
        raise ValueError(
            _('%(value)s is not a duration. Give seconds, or ISO 8601 such as "PT30M" or "P2D".')
            % {"value": paths.describe(value)}
        ) from None
    if not isinstance(duration, timedelta):
        raise ValueError(
            _('Months and years differ in length. Give days, as in "P30D"; minutes are "PT30M".')
        )
    return duration.total_seconds()


Duration = Annotated[
    float, BeforeValidator(_seconds), WithJsonSchema({"type": ["number", "string"], "format": "duration"})
]
