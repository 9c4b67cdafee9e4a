"""What the admin's pages for tools and interfaces share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils.translation import gettext
from unfold.widgets import UnfoldAdminTextareaWidget

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.tenancy.admin_base import TenantAdmin


@contextmanager
def as_field_error() -> Iterator[None]:
    try:
        yield
    except PlatformError as error:
        raise forms.ValidationError(error.message) from None


def code_area(rows: int) -> forms.Widget:
    return UnfoldAdminTextareaWidget({"rows": rows, "class": "font-mono", "spellcheck": "false"})


class ObjectField(forms.Field):
    """A JSON object. Left empty, it is the empty one."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=code_area(10), **options)

    def prepare_value(self, value: Any) -> Any:
        return jsontext.indented(value) if value and isinstance(value, dict) else value or ""

    def to_python(self, value: Any) -> dict[str, Any]:
        if not (value or "").strip():
            return {}
        with as_field_error():
            parsed = jsontext.loads(value, gettext("This"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
        if not isinstance(parsed, dict):
            raise forms.ValidationError(gettext("Must be a JSON object, in braces."))
        return parsed


def admin_page(admin: TenantAdmin, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    context = {**admin.admin_site.each_context(request), "opts": admin.opts, **context}
    return TemplateResponse(request, f"admin/{template}.html", context)
