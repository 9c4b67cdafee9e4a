"""Compare the row that an approval is for, as it is now, with the values that the approvers were shown.

The comparison is made on demand, so the answer holds however the row came to change.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db import DatabaseError
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.errors import is_transient
from agent_platform.errors import listing
from tools.approvals.models import Instance, Process
from tools.records.forms import specs
from tools.records.models import Form, Table
from tools.records.rows.fields import Row
from tools.records.tables import dynamic, locks, values

_BATCH = 500


class Difference(NamedTuple):
    """The difference between a row and what its approvers were shown.

    It omits values, which they may not read.
    """

    fields: list[str] | None
    """The fields that differ: all of them if the row is deleted, and None if there is no row to compare."""
    deleted: bool = False

    def in_words(self, form: Form | None) -> str:
        if self.fields is None:
            return _("The row can no longer be found, and may differ from what the approvers saw.")
        if self.deleted:
            return _("The row has since been deleted.")
        if self.fields:
            message = _("The row now differs from the values that the approvers saw, in: %(fields)s.")
            return message % {"fields": listing(titles(form, self.fields), most=len(self.fields))}
        return ""


def columns_of(form: Form | None) -> dict[str, str]:
    """Map each published field to its column."""
    return {field.field: field.column for field in specs.parse(form.published)} if form else {}


def name_of(instance: Instance) -> str:
    """Name an approval's row as the form's pages do."""
    return _("Row %(pk)s of %(name)s") % {"pk": instance.data_id, "name": instance.form_name}


def titles(form: Form | None, fields: Iterable[str]) -> list[str]:
    """Return the fields' titles. One that has left the form goes by its name."""
    known = {field.field: field.title for field in specs.parse(form.published)} if form else {}
    return [known.get(name, name) for name in fields]


def latest_ids(approvals: QuerySet[Instance]) -> list[int]:
    """Return the id of the latest of these approvals for each row and process, oldest first."""
    grouped = approvals.order_by().values("data_id", "process__key").annotate(latest=Max("pk"))
    return sorted(grouped.values_list("latest", flat=True))


def differences(approvals: Iterable[Instance]) -> dict[int, Difference]:
    """Compare approvals with their rows, in one query for each table. The result is keyed by approval."""
    by_table: dict[Table | None, list[Instance]] = defaultdict(list)
    for instance in approvals:
        by_table[instance.table].append(instance)
    found = {}
    for table, group in by_table.items():
        rows = _read_all(table, [each.data_id or 0 for each in group]) if table else None
        for each in group:
            found[each.pk] = Difference(None) if rows is None else compare(each, rows.get(each.data_id or 0))
    return found


def _read_all(table: Table, ids: list[int]) -> dict[int, Row] | None:
    """Return these rows by id, or None if the table cannot be read, which mustn't hide the decisions."""
    try:
        return dynamic.find_all(dynamic.model_of(table), ids)
    except DatabaseError as error:
        if is_transient(error):
            raise
        return None


def warnings(approvals: Iterable[Instance]) -> dict[int, str]:
    """Return a sentence on how each row differs, or "" if it doesn't, by approval.

    Runs' approvals are left out.
    """
    of_rows = [each for each in approvals if each.data_id is not None]
    found = differences(of_rows)
    return {each.pk: found[each.pk].in_words(each.form) for each in of_rows}


def count_outdated(process: Process) -> int:
    """Count a version's approved rows that have been asked about again, or are no longer as approved."""
    later = Instance.rows.of(process.tenant_id).filter(
        process__key=process.key, table=OuterRef("table"), data_id=OuterRef("data_id"), pk__gt=OuterRef("pk")
    )
    approved = process.instances.filter(status=Instance.Status.APPROVED, data_id__isnull=False)
    ids = list(approved.filter(~Exists(later)).values_list("pk", flat=True))
    outdated = approved.filter(Exists(later)).count()
    for start in range(0, len(ids), _BATCH):
        some = approved.filter(pk__in=ids[start : start + _BATCH]).prefetch_related("form", "table")
        outdated += sum(bool(each.fields) for each in differences(some).values())
    return outdated


def unseen(instance: Instance, edited: Collection[str]) -> list[str]:
    """Return the fields over these columns that the form has gained since the approval began."""
    fields = columns_of(instance.form).items()
    return [name for name, column in fields if column in edited and name not in instance.form_vars]


def read(instance: Instance, *, lock: bool = False) -> Row | None:
    """Return the row, or None if it is deleted."""
    assert instance.table
    if lock:
        instance.table = locks.hold(instance.table)
    found = dynamic.find(dynamic.model_of(instance.table), {"deleted": 0, "id": instance.data_id}, lock=lock)
    return found and found[1]


def compare(instance: Instance, row: Row | None) -> Difference:
    shown = {name: value for name, value in instance.form_vars.items() if name != "id"}
    if row is None:
        return Difference(list(shown), deleted=True)
    assert instance.table
    # A field is read as its form now gives it. One that has left the form is still in its column.
    columns, by_name = instance.columns | columns_of(instance.form), instance.table.spec.by_name

    def is_unchanged(name: str, value: Any) -> bool:
        if (column := by_name.get(columns.get(name, ""))) is None:
            return False
        # The column's type may have changed, and with it the spelling of a value.
        spellings = value, values.clean_if_possible(column, value)
        return any(values.same(row[column.column_name], each) for each in spellings)

    return Difference([name for name, value in shown.items() if not is_unchanged(name, value)])
