"""Refuse to save an admin page that is out of date, as it would undo what others have changed since.

A page carries a fingerprint of the values that it was opened with, and keeps that through a refusal.
"""

from hashlib import sha256
from typing import Any

from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admin_base import TenantAdmin


def seen(request: HttpRequest, values: dict[str, Any]) -> str:
    """Return the fingerprint that the page was opened with, for the template `admin/tenancy/seen.html`."""
    return request.POST.get("_seen") or _fingerprint(values)


def check_fresh(request: HttpRequest, values: dict[str, Any]) -> None:
    if seen(request, values) != _fingerprint(values):
        message = _("This was changed since you opened it. Open it again, to see how.")
        raise PlatformError("PAGE_STALE", message, status=409)


def _fingerprint(values: dict[str, Any]) -> str:
    return sha256(ascii(values).encode()).hexdigest()


class FreshPageAdmin(TenantAdmin):
    """An admin that refuses to save a row which has changed since its page was opened."""

    change_form_before_template = "admin/tenancy/seen.html"

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if row := context["original"]:
            context["seen"] = seen(request, model_to_dict(row, context["adminform"].form.fields))
        return super().render_change_form(request, context, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if change:
            # Without a join, which would lock the tenant too.
            rows = self.get_queryset(request).select_related(None).select_for_update()
            if stored := rows.filter(pk=form.instance.pk).first():
                check_fresh(request, model_to_dict(stored, form.fields))
        return super().save_form(request, form, change)
