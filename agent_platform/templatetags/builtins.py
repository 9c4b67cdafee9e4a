"""Filters that take the place of Django's own in every template."""

from django import template
from django.template.defaultfilters import stringfilter

from agent_platform.text import shorten

register = template.Library()


@register.filter(is_safe=True)
@stringfilter
def truncatechars(text: str, length: int) -> str:
    return shorten(text, int(length))
