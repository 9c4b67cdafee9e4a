"""Filters that every template has. `truncatechars` takes the place of Django's own."""

from datetime import datetime

from django import template
from django.template.defaultfilters import stringfilter
from django.utils.html import format_html

from agent_platform import i18n, times
from agent_platform.text import shorten

register = template.Library()
register.filter(i18n.joined)


@register.filter(is_safe=True)
@stringfilter
def truncatechars(text: str, length: int) -> str:
    return shorten(text, int(length))


@register.filter
def moment(when: datetime | str, precision: str = "minutes") -> str:
    """Show a moment, or its ISO text, in the member's zone. `when|moment:"seconds"` adds the seconds."""
    time = datetime.fromisoformat(when) if isinstance(when, str) else when
    text = times.shown(time, seconds=precision == "seconds")
    return format_html('<time datetime="{}">{}</time>', time.isoformat(), text)
