"""The three parts of an update: values to set, amounts to add, and values that the row must hold."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from tools.changes import is_known
from tools.records.rows.fields import Row, RowData, field_of, readable_columns, unknown_field
from tools.records.rows.stores import Store
from tools.records.tables import values
from tools.records.tables.specs import Column

ROW_CHANGED = "ROW_CHANGED"


class RowUpdate:
    """An update, keyed by column. Its constructor makes every check that doesn't need the row."""

    def __init__(
        self,
        store: Store,
        pk: object,
        data: dict[str, Any],
        increment: dict[str, Any],
        expect: dict[str, Any],
    ) -> None:
        self._form, self._spec = form, spec = store.form, store.spec
        self.amounts: Row = {}
        self._expected: Row = {}
        if expect:  # Or one could find out a value by guessing it.
            store.identity.require(form.permission("query"))
        # So that a row can be sent back as it was read.
        entry = RowData(
            form, spec, {name: value for name, value in data.items() if name != "id" or value != pk}
        )
        columns = readable_columns(form, spec) if increment or expect else {}
        for given, take in (increment, self._take_amount), (expect, self._take_expected):
            for name, value in given.items():
                try:
                    if name not in columns:
                        raise ValueError(unknown_field(name, columns))
                    take(columns[name], value)
                except ValueError as error:
                    entry.problems[name] = str(error)
        for name in data.keys() & increment.keys():
            entry.problems[name] = _("It is in both data and increment. Take it out of one.")
        self.values = entry.as_changes()

    def _take_amount(self, column: Column, amount: Any) -> None:
        if column.column_type not in values.NUMBERS or column.column_name not in self._spec.by_name:
            raise ValueError(_("Only a number among the form's fields can be incremented. Set it in `data`."))
        self.amounts[column.column_name] = values.total(amount) if is_known(amount) else amount

    def _take_expected(self, column: Column, value: Any) -> None:
        if is_known(value):
            self._expected[column.column_name] = values.clean(column, value)

    def check_expected(self, pk: int, row: Row) -> None:
        held = {"id": pk, **row}
        if fields := [
            field_of(self._form, name)
            for name, value in self._expected.items()
            if is_known(held[name]) and not values.same(held[name], value)
        ]:
            message = _(
                "Row %(id)d of %(code)s was not changed, as it differs from expect in %(fields)s. Read it "
                "again, and decide on its present values."
            ) % {"id": pk, "code": self._form.code, "fields": listing(fields)}
            raise PlatformError(ROW_CHANGED, message, status=409, data={"fields": fields})

    def changes_to(self, row: Row) -> Row:
        """Return the values to write to this row. A field without a value is added to as 0."""
        if not self.amounts:
            return self.values
        sums = {
            field_of(self._form, name): _sum(row[name] or 0, amount) for name, amount in self.amounts.items()
        }
        return self.values | RowData(self._form, self._spec, sums).as_changes()


def _sum(*numbers: Any) -> Any:
    """Add the numbers up. In a dry run, an unknown one stands for the sum."""
    return next((each for each in numbers if not is_known(each)), None) or values.total(*numbers)
