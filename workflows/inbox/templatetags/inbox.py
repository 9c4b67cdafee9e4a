from datetime import datetime
from typing import Any

from django import template
from django.utils.formats import date_format
from django.utils.html import format_html

from tools.approvals import subjects
from workflows.inbox import fields

register = template.Library()
register.filter("row_warning", subjects.warning)


@register.filter
def shown(value: Any) -> str:
    return fields.shown(value)


@register.filter
def pairs(values: dict[str, Any]) -> list[tuple[str, str]]:
    """In a template, `values.items` would find a value that is named items."""
    return [(shown(name), shown(value)) for name, value in values.items()]


@register.filter
def moment(when: datetime | str) -> str:
    time = datetime.fromisoformat(when) if isinstance(when, str) else when
    return format_html('<time datetime="{}">{}</time>', time.isoformat(), date_format(time, "Y-m-d H:i e"))
