"""The admin's lists, filters and choice boxes, which sort and search alike on every database."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import NotRelationField, get_fields_from_path
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold import views
from unfold.admin import ModelAdmin

from agent_platform.db.collation import Alphabetical, LooselyContains, sort_key
from agent_platform.tenancy import admin_history

_TEXT = models.CharField | models.TextField


class ChangeList(views.ChangeList):
    page_num: int

    def get_ordering(self, request: HttpRequest, queryset: models.QuerySet[Any]) -> list[Any]:
        terms = super().get_ordering(request, queryset)
        return [each for term in terms for each in _display_ordering(self.model, term)]

    def get_filters(self, request: HttpRequest) -> Any:
        filters, *others = super().get_filters(request)
        for each in filters:
            if isinstance(each, admin.RelatedFieldListFilter):
                each.lookup_choices = sorted(each.lookup_choices, key=lambda pair: sort_key(str(pair[1])))
            elif isinstance(each, admin.AllValuesFieldListFilter) and isinstance(each.field, _TEXT):
                values: Any = sorted(each.lookup_choices, key=lambda text: sort_key(text or ""))
                each.lookup_choices = values
        return filters, *others

    def get_query_string(self, new_params: Any = None, remove: Any = None) -> str:
        """Return a link's query, made once. unfold makes those of all the headings again for each row."""
        if (key := repr((new_params, remove))) not in self._query_strings:
            self._query_strings[key] = super().get_query_string(new_params, remove)
        return self._query_strings[key]

    @cached_property
    def _query_strings(self) -> dict[str, str]:
        return {}

    def get_results(self, request: HttpRequest) -> None:
        """Load the page's rows. A page past the end, as after deleting its rows, shows the last page."""
        if self.page_num != 1:
            last = self.model_admin.get_paginator(request, self.queryset, self.list_per_page).num_pages
            self.page_num = max(1, min(self.page_num, last))
        super().get_results(request)


class ListAdmin(ModelAdmin):
    """The base of all our admin pages."""

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> Any:
        return ChangeList

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return [
            f"{path}__{LooselyContains.lookup_name}" if isinstance(_field(self.model, path), _TEXT) else path
            for path in super().get_search_fields(request)
        ]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_dbfield(db_field, request, **kwargs)
        if hasattr(field, "queryset") and (name := _name_field(db_field.related_model)):
            field.queryset = field.queryset.order_by(Alphabetical(name), "pk")
        return field

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        page = super().history_view(request, *args, **kwargs)
        if isinstance(page, TemplateResponse) and page.context_data:
            page.context_data |= admin_history.with_archived(request, page.context_data["object"])
        return page

    def response_delete(self, request: HttpRequest, obj_display: str, obj_id: Any) -> HttpResponse:
        """Go back to the list after a deletion.

        Django does so only for those who may also change its rows.
        """
        response = super().response_delete(request, obj_display, obj_id)
        return self.response_post_save_change(request, None) if "Location" in response else response


def _display_ordering(model: type[models.Model], term: Any) -> list[Any]:
    """Return the terms of `order_by` that sort by what the column shows, and then as `term` does."""
    if not isinstance(term, str):
        return [term]
    path = term.removeprefix("-")
    field = _field(model, path)
    shown: models.Expression | None = None
    if getattr(field, "choices", None):
        by_label = sorted(field.flatchoices, key=lambda choice: sort_key(str(choice[1])))
        places = (models.When(then=place, **{path: value}) for place, (value, _label) in enumerate(by_label))
        shown = models.Case(*places)
    elif isinstance(field, _TEXT):
        shown = Alphabetical(path)
    elif isinstance(field, models.ForeignKey) and (name := _name_field(field.related_model)):
        shown = Alphabetical(f"{path}__{name}")
    return [term] if shown is None else [models.OrderBy(shown, descending=path != term), term]


def _field(model: type[models.Model], path: str) -> Any:
    """Return the field at this lookup path, or None if the path ends in a lookup or an annotation."""
    try:
        return get_fields_from_path(model, path)[-1]
    except (FieldDoesNotExist, NotRelationField):
        return None


def _name_field(model: Any) -> str | None:
    return next((name for name in ("name", "username") if isinstance(_field(model, name), _TEXT)), None)
