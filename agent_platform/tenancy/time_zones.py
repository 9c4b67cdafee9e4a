"""Activate each member's time zone, in which their pages show and take times.

It starts as their browser's.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.signals import request_finished
from django.db import Error
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from agent_platform import times
from agent_platform.tenancy.models import User

COOKIE = "browser_zone"
"""The cookie in which time-zone.js sends the browser's zone."""


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Make the zone of the member who is logged in Django's current one."""

    def respond(request: HttpRequest) -> HttpResponse:
        # If the database is busy or away, it is for the view to say so.
        with suppress(Error):
            if isinstance(member := request.user, User):
                timezone.activate(member.time_zone or _adopt_browser_zone(request, member) or "UTC")
        return get_response(request)

    return respond


@receiver(request_finished)
def _deactivate(**_signal: Any) -> None:
    """Reset the zone once a request has ended.

    The middleware can't: it returns before a stream is written.
    """
    timezone.deactivate()


def _adopt_browser_zone(request: HttpRequest, member: User) -> str:
    if COOKIE in request.COOKIES and (name := times.find_zone(request.COOKIES[COOKIE])):
        User.objects.filter(pk=member.pk, time_zone="").update(time_zone=name)
        member.time_zone = name
    return member.time_zone


class ZoneInput(forms.TextInput):
    """A text box that suggests zones as one types."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        attrs = {**(attrs or {}), "list": f"{name}-choices", "autocomplete": "off"}
        spelled = ((times.zone_title(zone),) for zone in times.zone_choices())
        return format_html(
            '{}<datalist id="{}">{}</datalist>',
            super().render(name, value, attrs, renderer),
            attrs["list"],
            format_html_join("", '<option value="{}">', spelled),
        )


class ZoneField(forms.CharField):
    """A field that accepts whatever `times.find_zone` does, and cleans it to the zone's current name."""

    widget = ZoneInput

    def clean(self, value: Any) -> str:
        typed = super().clean(value)
        name = times.find_zone(typed)
        if typed and not name:
            message = _("There is no time zone “%(name)s”. Type a large city in yours, such as New York.")
            raise ValidationError(message % {"name": typed})
        return name or ""
