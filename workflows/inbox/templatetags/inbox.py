from typing import Any

from django import template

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
