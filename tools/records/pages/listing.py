"""Builds a form's list page from its query string.

The parameters are `q`, `sort` (a field, after a minus for descending), `page` and `is-FIELD`.
"""

from dataclasses import dataclass, replace
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import QueryDict
from pydantic import ValidationError

from agent_platform.api.errors import invalid_request
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import problems
from tools.records import rows
from tools.records.forms.published import PublishedForm
from tools.records.pages import extensions
from tools.records.pages.controls import Control, controls_of
from tools.records.pages.searching import ListSearch

PAGE_SIZE = 25


@dataclass(frozen=True, slots=True)
class ListFilter:
    control: Control
    parameter: str
    chosen: str


class ListPage:
    def __init__(self, form: PublishedForm, query: QueryDict) -> None:
        self._query = query
        self.controls = controls_of(form)
        self.keyword, self.sort = query.get("q", "").strip(), query.get("sort") or "-id"
        searchable = [control for control in self.controls if control.field.searchable]
        self.filters = [
            ListFilter(control, f"is-{control.name}", query.get(f"is-{control.name}", ""))
            for control in searchable
            if control.kind in ("select", "radio", "switch") and control.column.column_type != "JSON"
        ]
        # A switch is left out of the search box, where "no" would find each one that is off.
        switches = {control.name for control in searchable if control.kind == "switch"}
        fields = (
            field.model_copy(update={"searchable": False}) if field.field in switches else field
            for field in form.fields
        )
        self.form = replace(form, fields=tuple(fields))
        self.searched = [field.title for field in self.form.fields if field.searchable]
        self.added: list[extensions.ListColumn] = []
        self.is_narrowed = bool(self.keyword) or any(each.chosen for each in self.filters)

    def search(self) -> rows.Search:
        conditions = [
            {"field": each.control.name, "value": each.chosen} for each in self.filters if each.chosen
        ]
        order = {
            "sortField": self.sort.removeprefix("-"),
            "sortOrder": "DESC" if self.sort[0] == "-" else "ASC",
        }
        try:
            return ListSearch.model_validate({"keyword": self.keyword, "conditions": conditions, **order})
        except ValidationError as error:
            raise invalid_request(problems(error)) from None

    def page(self, identity: Identity) -> Page[Any]:
        """Return the page asked for, or the last if that is past the end, as after deleting its only row."""
        search, typed = self.search(), self._query.get("page", "")
        number = max(int(typed), 1) if typed.isdecimal() and len(typed) < 10 else 1
        found = rows.page(identity, self.form, search, number, PAGE_SIZE)
        page: Page[Any] = Paginator(range(found.total), PAGE_SIZE).get_page(number)
        if page.number != number:
            found = rows.page(identity, self.form, search, page.number, PAGE_SIZE)
        self.added = extensions.columns(identity, self.form, [row["id"] for row in found.list])
        page.object_list = [
            (
                row["id"],
                [(each.title, each.cells[row["id"]]) for each in self.added],
                cells(self.controls, row),
            )
            for row in found.list
        ]
        return page

    def headings(self) -> list[dict[str, Any]]:
        columns = [("id", "#", False), *((each.name, each.title, each.is_number) for each in self.controls)]
        return [
            {
                "title": title,
                "is_number": is_number,
                "order": {name: "ascending", f"-{name}": "descending"}.get(self.sort),
                "next": f"-{name}" if self.sort == name else name,
            }
            for name, title, is_number in columns
        ]


def cells(controls: list[Control], row: dict[str, Any]) -> list[tuple[Control, str]]:
    return [(control, control.text(row[control.name])) for control in controls]
