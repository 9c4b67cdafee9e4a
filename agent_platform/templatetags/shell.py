"""Tags and filters for `agent_platform/page.html`."""

from datetime import datetime, timedelta

from django import template
from django.contrib import admin
from django.http import HttpRequest
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from agent_platform import clock, navigation, times
from agent_platform.pages import identity_of

register = template.Library()
register.filter(times.city)


@register.simple_tag
def navigation_of(request: HttpRequest) -> list[navigation.Section]:
    return navigation.sections(identity_of(request))


@register.filter
def may_enter_admin(request: HttpRequest) -> bool:
    return admin.site.has_permission(request)


@register.filter
def is_under(path: str, url: str) -> bool:
    """Return whether a path is this address or lies below it."""
    return f"{path}/".startswith(f"{url.rstrip('/')}/")


@register.filter
def ago(time: datetime) -> str:
    now = clock.now()
    if now - time < timedelta(minutes=1):
        return _("just now")
    return _("%(span)s ago") % {"span": timesince(time, now, depth=1)}
