"""HTML fragments for the admin's pages: badges, links and JSON blocks."""

from functools import lru_cache
from typing import Any

from django.db.models import Model
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from agent_platform.guards import jsontext

_COLOURS = {
    "success": {"PUBLISHED", "SUCCEEDED", "SUCCESS"},
    "danger": {"FAILED", "FAILURE", "COMPENSATION_FAILED"},
    "warning": {"INTERRUPTED", "COMPENSATING", "PARTLY_UNDONE", "OPEN"},
    "info": {"DRAFT", "CREATED", "RUNNING"},
}


def badge(status: str, label: object) -> str:
    return _badge(status, str(label))


@lru_cache(256)
def _badge(status: str, label: str) -> str:
    colour = next((colour for colour, statuses in _COLOURS.items() if status in statuses), None)
    return render_to_string("unfold/helpers/label.html", {"text": label, "variant": colour})


def json_block(value: Any) -> str:
    return format_html('<pre class="workflow-text">{}</pre>', jsontext.indented(value))


def link(url: str, text: object) -> str:
    return format_html('<a class="text-link whitespace-nowrap" href="{}">{}</a>', url, text)


def page_of(row: Model) -> str:
    return reverse(f"admin:workflows_{row._meta.model_name}_change", args=[row.pk])
