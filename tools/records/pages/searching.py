"""Searches and sorts a list page by what it shows. Programs get `rows.Search`, which uses stored values."""

from django.db.models import Case, Expression, F, Q, TextField, Value, When
from django.db.models.functions import Cast, Replace, StrIndex
from django.db.models.lookups import Exact, GreaterThan
from django.utils import timezone

from agent_platform.db.collation import Alphabetical, LooselyContains, contains, folded, sort_key
from agent_platform.guards import jsontext
from tools.records import rows
from tools.records.pages import datetimes
from tools.records.pages.controls import Control, controls_of
from tools.records.rows.fields import RowForm
from tools.records.tables import values
from tools.records.tables.dynamic import attribute
from tools.records.tables.specs import Column

_NO_ROW = Q(pk__in=[])


class ListSearch(rows.Search):
    """A search that ignores case and accents, and takes choices by label and times in the member's zone."""

    def keyword_test(self, form: RowForm, column: Column, phrase: str) -> Q:
        control, name = _control(form, column), attribute(column.column_name)
        assert control
        if control.is_moment:
            spans = datetimes.spans(phrase, timezone.get_current_timezone())
            during = (Q(**{f"{name}__gte": start, f"{name}__lt": end}) for start, end in spans)
            return Q(_NO_ROW, *during, _connector=Q.OR)
        if control.kind == "checkbox":
            found = [value for value, label in control.labels if folded(phrase) in folded(label)]
            # A CASE is flat. As many ORs would be too deep an expression for SQLite.
            ticked = (When(GreaterThan(_place(name, value), 0), then=True) for value in found)
            return Q(Case(*ticked, default=False)) if found else _NO_ROW
        return Q(LooselyContains(_label(control), phrase)) if control.labels else contains(phrase, name)

    def sort_keys(self, form: RowForm, column: Column) -> list[F | Expression]:
        control, name = _control(form, column), attribute(column.column_name)
        if control and control.kind == "checkbox":
            in_order = sorted(control.labels, key=lambda each: sort_key(each[1]))
            firsts = (When(Exact(_place(name, value), 1), then=n) for n, (value, _) in enumerate(in_order))
            return [Case(*firsts, default=-1), Alphabetical(name)]
        if control and control.field.options:
            return [Alphabetical(_label(control))]
        if column.column_type in (*values.TEXTS, "JSON"):
            return [Alphabetical(name)]
        return super().sort_keys(form, column)


def _control(form: RowForm, column: Column) -> Control | None:
    """Return the column's control. The id and the stamps have none."""
    return next((each for each in controls_of(form) if each.column.column_name == column.column_name), None)


def _label(control: Control) -> Expression:
    """Return the label of a row's choice, or the value itself if that is no longer offered."""
    name = attribute(control.column.column_name)
    labelled = (When(**{name: value}, then=Value(label)) for value, label in control.labels)
    return Case(*labelled, default=Cast(name, TextField()), output_field=TextField())


def _place(name: str, value: object) -> Expression:
    """Return where a column's JSON list has this value: 1 if it comes first, and 0 if it isn't there."""
    listed: F | Expression = F(name)
    item = jsontext.dumps([value])
    for bracket in "[]":
        listed = Replace(listed, Value(bracket), Value(","), output_field=TextField())
        item = item.replace(bracket, ",")
    return StrIndex(listed, Value(item))
