"""Prevents lost updates: a value that derives from a read of a row replaces only what that read saw.

1. As the journal is folded, each variable gets an origin: the reads that it derives from
   (`interpreter/row_origins.py`). Nothing is stored for that, so it outlasts waits and crashes.
2. Before a row's write commits, `check` compares what it has replaced, in each field whose new value derives
   from a read of that row, with what the latest such read saw, or the run itself has written there since.
3. A difference fails the step with ROW_CHANGED. The error's `retryFrom` names the read that a retry goes back
   to, where that repeats no write and no wait.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.changes import Change, Rehearsal
from tools.records.forms import lookup, specs
from tools.records.rows.details import RowDetail
from tools.records.rows.requests import known_fields
from tools.records.rows.updates import ROW_CHANGED
from tools.records.tables import values
from workflows.engine import truncation
from workflows.interpreter import row_origins
from workflows.interpreter.lost_updates import OwnWrite, RowReads, restart_point
from workflows.interpreter.row_origins import RowRead
from workflows.interpreter.tree import NodeTask
from workflows.interpreter.undo import Undoing
from workflows.nodes.base import Context

_ABSENT = {"$absent": True}
"""Stands for each value of a row that a search would have found, had it been there."""


def check(task: NodeTask, context: Context) -> None:
    """Fail a row's write, whose transaction is still open, if it would lose a change made since the read."""
    reads, change = task.row_reads, context.change
    if not (reads and change and change.before and (data := row_origins.part(reads.arguments(task), "data"))):
        return
    if not isinstance(detail := change.detail, RowDetail):
        return
    write = _Write(change, detail, context.run.gateway.identity(), reads, task)
    # An `expect` has been checked already, and says what its field must hold.
    fields = known_fields(detail.data).keys() - known_fields(detail.expect).keys()
    stale = {
        field: read
        for field in change.before
        if field in fields
        and (read := write.stale_read(field, row_origins.reads_in(row_origins.part(data, field))))
    }
    if stale:
        message = _(
            "Row %(id)d of %(code)s was not changed, as %(fields)s had changed since this run read it, and "
            "that change would have been lost."
        ) % {"id": write.pk, "code": change.target, "fields": listing(stale)}
        error = PlatformError(ROW_CHANGED, message, status=409, data={"fields": list(stale)})
        raise _with_advice(error, task, stale.values())


def explain_expect(task: NodeTask, error: Exception) -> Exception:
    """Add to a failed `expect` how the run can go on. Any other error is returned as it is."""
    if not (task.row_reads and isinstance(error, PlatformError) and error.code == ROW_CHANGED):
        return error
    return _with_advice(
        error, task, row_origins.reads_in(row_origins.part(task.row_reads.arguments(task), "expect"))
    )


def _with_advice(error: PlatformError, task: NodeTask, stale: Iterable[RowRead]) -> PlatformError:
    first, details = min(stale, key=lambda read: read.number, default=None), {}
    if path := first and restart_point(task, first):
        details["retryFrom"] = path
        advice = _("Retry the run: it goes back to the step %(path)s, and reads the row again.") % {
            "path": path
        }
    elif isinstance(task.node.config, Undoing):
        advice = _("Put the row right by hand.")
    else:
        advice = _(
            "A retry would use the same values. Cancel the run, with compensate to undo its writes, and "
            "start another. To avoid this, read the row just before the update, or use increment."
        )
    return PlatformError(
        error.code, f"{error.message} {advice}", status=409, data=error.data, details=details
    )


class _Write:
    """A write that has replaced values in a row."""

    def __init__(
        self, change: Change, detail: RowDetail, identity: Identity, reads: RowReads, task: NodeTask
    ) -> None:
        self.pk = int(change.subject.rpartition(":")[2])
        self._change, self._place, self._own = change, reads.place(task), reads.own.get(change.subject, {})
        self._detail = detail
        self._columns = cache(lambda code: _columns(identity, code))

    def stale_read(self, field: str, reads: list[RowRead]) -> RowRead | None:
        """Return the latest of these reads that saw this field, if it has changed since."""
        for read in reads:
            if row := read.rows.get(self.pk):
                seen = [value for name, value in row.items() if self._is_same(read.form_code, name, field)]
            else:
                seen = [_ABSENT] if self._would_have_found(read) else []
            if seen:
                expected = self._after_own_writes(field, seen[0], read)
                return None if _equal(expected, (self._change.before or {})[field]) else read
        return None

    def _is_same(self, code: str, name: str, field: str) -> bool:
        """Tell whether a field of any form is stored in the same column as this field of the write's."""
        if code.lower() == self._change.target.lower():
            return name == field
        return self._columns(code).get(name) == self._columns(self._change.target)[field]

    def _would_have_found(self, read: RowRead) -> bool:
        """Tell whether this is an upsert, and the read a search for just the values that it matches on."""
        match_on, data = self._detail.match_on, known_fields(self._detail.data)
        if not (read.search and match_on) or read.search.get("keyword"):
            return False
        key = {name: str(data[name]) for name in match_on}
        return read.form_code.lower() == self._change.target.lower() and all(
            each.get("operator", "EQ").strip().upper() == "EQ"
            and key.get(each["field"]) == str(each["value"])
            for each in read.search.get("conditions", [])
        )

    def _after_own_writes(self, field: str, seen: Any, read: RowRead) -> Any:
        """Return what the field would hold if nobody but the steps before this one had written to it."""
        since: list[OwnWrite] = []
        for (code, name), writes in self._own.items():
            for write in reversed(writes) if self._is_same(code, name, field) else ():
                if write.number < read.number or not write.precedes(self._place):
                    break
                since.append(write)
                if not write.is_increment:
                    break
        for write in sorted(since, key=lambda write: write.number):
            # An increment carries along what others had done to the field, which must still not be lost.
            if not write.is_increment or _equal(write.before, seen):
                seen = write.after
        return seen


def _columns(identity: Identity, code: str) -> dict[str, tuple[int, str]]:
    """Map each field of a form to its table's id and its column."""
    form = lookup.find_or_none(Rehearsal(identity), code)
    return {each.field: (form.table_id, each.column) for each in specs.parse(form.published)} if form else {}


def _equal(one: Any, other: Any) -> bool:
    """Compare two values as truncated, which is how the journal holds a long one that the run wrote."""
    return values.same(truncation.truncate_values({"": one}), truncation.truncate_values({"": other}))
