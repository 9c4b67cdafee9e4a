"""The primitives in which a detail is drawn. The page and the terminal both render the result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tools.changes import Unknown
from tools.details.values import CardTable, CardValue, Line, compared, lines, value_of

Record = dict[str, Any]

_EVERYDAY_KEYS = {
    "auth": gettext_lazy("Signed in with"),
    "body": gettext_lazy("Body"),
    "columns": gettext_lazy("Columns"),
    "contentType": gettext_lazy("Sent as"),
    "fields": gettext_lazy("Fields"),
    "form": gettext_lazy("Body"),
    "headers": gettext_lazy("Header"),
    "json": gettext_lazy("Body"),
    "menu": gettext_lazy("Menu"),
    "method": gettext_lazy("Method"),
    "name": gettext_lazy("Name"),
    "params": gettext_lazy("Values"),
    "patch": gettext_lazy("Changes"),
    "query": gettext_lazy("Query"),
    "steps": gettext_lazy("Steps"),
    "subject": gettext_lazy("Subject"),
    "to": gettext_lazy("To"),
    "url": gettext_lazy("Address"),
}


@dataclass
class Drawing:
    """The labelled values, tables and SQL of one change, which the card shows in that order.

    A value may be any JSON value, Unknown, or a CardValue that is shown as it is.
    """

    target: str = ""
    """The change's target."""
    lines: list[Line] = field(default_factory=list)
    tables: list[CardTable] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)

    def value(self, label: str, value: Any) -> None:
        """Add a labelled value. An object or a long list takes a line for each value in it."""
        self.lines += lines(str(label), value)

    def optional(self, label: str, value: Any) -> None:
        """Add a labelled value, unless it is None or empty."""
        if value not in (None, "", [], {}):
            self.value(label, value)

    def values(self, by_key: Mapping[str, Any]) -> None:
        """Add each value under its key or, for an everyday key such as `url`, under a translated word."""
        for key, value in by_key.items():
            is_bare = key == "arguments" and value and isinstance(value, dict)
            self.value("" if is_bare else str(_EVERYDAY_KEYS.get(key, key)), value)

    def compare(self, before: Record, after: Record) -> None:
        """Add each value as it is before and after the change."""
        self.lines += compared(before, after)

    def table(self, head: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        """Add a table, unless it has no rows. With an empty `head`, each row is a label and a value."""
        if cells := [list(map(value_of, row)) for row in rows]:
            self.tables.append(CardTable(list(map(str, head)), cells))

    def records(
        self,
        label: str,
        records: list[Record] | Unknown,
        columns: Mapping[str, str | Callable[[Record], Any]],
    ) -> None:
        """Add a table with a row for each record or, if the list is Unknown, a value under `label`.

        `columns` maps each heading to a key, or to a function that pops the keys that it shows. The keys
        that remain go into a last column, and a column that no record fills is left out.
        """
        if isinstance(records, Unknown):
            self.value(label, records)
            return
        head = [*columns, _("Also")]
        rows = [
            [*(_pop_cell(record, column) for column in columns.values()), _remainder(record)]
            for record in map(dict, records)
        ]
        if filled := [index for index in range(len(head)) if any(row[index] != CardValue() for row in rows)]:
            self.table([head[index] for index in filled], ([row[index] for index in filled] for row in rows))

    def sql(self, statements: list[str] | Unknown) -> None:
        """Add SQL statements, each given without its semicolon."""
        if isinstance(statements, Unknown):
            self.value(_("SQL"), statements)
        else:
            self.statements += statements


def _pop_cell(record: Record, column: str | Callable[[Record], Any]) -> CardValue:
    value = record.pop(column, None) if isinstance(column, str) else column(record)
    return CardValue() if value in (None, "") else value_of(value)


def _remainder(record: Record) -> CardValue:
    parts = lines("", record) if record else []
    return CardValue("\n".join(f"{label}: {value.text or value.note}" for label, value in parts))
