"""A row write as a tool was asked for it. Any argument may hold Unknown."""

from typing import Any, NamedTuple, cast

from django.utils.translation import gettext_noop

from tools.changes import Change, Phrase, Unknown
from tools.records.rows import writing
from tools.records.rows.details import RowDetail
from tools.records.rows.fields import without_stamps
from tools.records.rows.stores import Store
from tools.records.rows.writing import Operation, Write

_SUMMARIES = {
    "create": gettext_noop("Add a row to %(form)s"),
    "upsert": gettext_noop("Add or change a row of %(form)s"),
    "update": gettext_noop("Change row %(id)s of %(form)s"),
    "delete": gettext_noop("Delete row %(id)s of %(form)s"),
}


class Request(NamedTuple):
    operation: Operation
    code: str
    pk: int | Unknown | None = None
    data: dict[str, Any] | Unknown | None = None
    match_on: list[str] | None = None
    increment: dict[str, Any] | Unknown | None = None
    expect: dict[str, Any] | Unknown | None = None

    @property
    def fields(self) -> list[str]:
        """The names of the fields that it writes, as far as they are known."""
        return list(self.data) if isinstance(self.data, dict) else []

    def apply(self, store: Store) -> Write:
        pk, data = cast(int, self.pk), cast(dict[str, Any], self.data)
        if self.operation == "delete":
            return writing.delete_in(store, pk)
        if self.operation == "update":
            return writing.update_in(store, pk, data, known_fields(self.increment), known_fields(self.expect))
        return (
            writing.upsert_in(store, data, self.match_on) if self.match_on else writing.create_in(store, data)
        )

    def change(self, **found: Any) -> Change:
        summary = Phrase(_SUMMARIES[self.operation], {"form": self.code, "id": str(self.pk)})
        data = without_stamps(self.data) if isinstance(self.data, dict) else self.data
        rarer = {"match_on": self.match_on, "increment": self.increment, "expect": self.expect}
        given: dict[str, Any] = {name: part for name, part in rarer.items() if part}
        detail = RowDetail(operation=self.operation, pk=self.pk, data=data, **given)
        return Change(summary, self.code, detail, **found)


def known_fields(argument: dict[str, Any] | Unknown | None) -> dict[str, Any]:
    return argument if isinstance(argument, dict) else {}
