"""What `agent_platform/page.html` needs beyond its view's context."""

from django import template
from django.http import HttpRequest

from agent_platform import navigation
from agent_platform.pages import identity_of

register = template.Library()


@register.simple_tag
def navigation_of(request: HttpRequest) -> list[navigation.Section]:
    return navigation.sections(identity_of(request))


@register.filter
def is_under(path: str, url: str) -> bool:
    """Whether a path is this address or lies below it."""
    return f"{path}/".startswith(f"{url.rstrip('/')}/")
