"""Form fields and a page renderer that the admin pages of tools, interfaces and knowledge share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpRequest
from django.template.response import TemplateResponse
from unfold.widgets import UnfoldAdminTextareaWidget

from agent_platform.errors import PlatformError
from agent_platform.form_fields import JSONObjectFormField
from agent_platform.tenancy.admin_base import TenantAdmin


@contextmanager
def as_field_error() -> Iterator[None]:
    try:
        yield
    except PlatformError as error:
        raise forms.ValidationError(error.message) from None


def code_area(rows: int) -> forms.Widget:
    return UnfoldAdminTextareaWidget({"rows": rows, "class": "font-mono", "spellcheck": "false"})


class ObjectField(JSONObjectFormField):
    """An optional JSON object, in the admin's box for code."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=code_area(10), **options)


def admin_page(admin: TenantAdmin, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    context = {**admin.admin_site.each_context(request), "opts": admin.opts, **context}
    return TemplateResponse(request, f"admin/{template}.html", context)
