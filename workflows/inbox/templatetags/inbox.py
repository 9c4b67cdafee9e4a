from typing import Any

from django import template

from workflows.inbox import fields

register = template.Library()


@register.filter
def shown(value: Any) -> str:
    return fields.shown(value)
