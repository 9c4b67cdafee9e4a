"""A form's rows in a trial: reads that see what has been simulated, and writes that can be undone."""

from typing import Any

from django.db import connections
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.changes import Change, Rehearsal
from tools.gateway import ToolResult
from tools.records import rows
from tools.records.forms import published
from tools.records.rows import dry_run, writing
from tools.records.rows.fields import Row, RowForm, flat
from tools.records.rows.stores import RehearsedStore
from tools.records.rows.undo import undo_in
from tools.records.tables import lookup, physical
from tools.records.toolset.form_data import Created, NewRow, PageOfRows, RowChanges, RowToDelete, RowToRead

CANNOT_READ = "SANDBOX_CANNOT_READ"
WRITES = frozenset({"form_data_create", "form_data_update", "form_data_delete"})


def write(rehearsal: Rehearsal, args: NewRow | RowChanges | RowToDelete) -> ToolResult:
    """The tool's own rehearsal, keeping what its result leaves out and the undo needs."""
    form, request = published.find(rehearsal, args.code), args.request()
    done = dry_run.rehearse(rehearsal, form, request)
    result = Created(id=done.id, created=done.created if done.operation == "upsert" else None)
    return ToolResult(
        result, dry_run.happened(form, request, done), {"code": form.code, "write": done._asdict()}
    )


def undo(rehearsal: Rehearsal, memento: dict[str, Any]) -> Change:
    form, done = published.find(rehearsal, memento["code"]), rows.Write(**memento["write"])
    return dry_run.undone(form, done, undo_in(RehearsedStore(rehearsal, form), done))


def get(rehearsal: Rehearsal, args: RowToRead) -> Row:
    form = _readable(rehearsal, args.code)
    return flat(form, args.pk, writing.existing(RehearsedStore(rehearsal, form), args.pk))


def page(rehearsal: Rehearsal, args: PageOfRows, warnings: list[str]) -> rows.RowPage:
    """A search is the database's work, and simulated rows are not in it."""
    form = _readable(rehearsal, args.code)
    noted, names = lookup.noted_rows(rehearsal, form.table.name), {"table": form.table.name}
    if not form.table.is_rehearsed:
        if noted:
            message = _("This page is of the real rows of %(table)s, without the trial's simulated changes.")
            warnings.append(message % names)
        return rows.page(rehearsal.identity, form, args, args.page_no, args.page_size)
    if physical.exists(connections["default"], rehearsal.tenant_id, form.table.name):
        raise _unreadable(_("The change to the table %(table)s was only simulated.") % names)
    ids = [pk for pk, row in noted.items() if row is not None]
    if ids and (args.conditions or args.keyword.strip() or args.sort_field):
        raise _unreadable(
            _("The table %(table)s is only simulated, and cannot be searched or sorted.") % names
        )
    store, start = RehearsedStore(rehearsal, form), (args.page_no - 1) * args.page_size
    shown = (ids[::-1] if args.sort_order == "DESC" else ids)[start : start + args.page_size]
    return rows.RowPage(list=[flat(form, pk, writing.existing(store, pk)) for pk in shown], total=len(ids))


def _readable(rehearsal: Rehearsal, code: str) -> RowForm:
    form = published.find(rehearsal, code)
    rehearsal.identity.require(form.permission("query"))
    return form


def _unreadable(cause: str) -> PlatformError:
    message = _("A trial cannot read this page. %(cause)s Give the step's result under pinned.")
    return PlatformError(CANNOT_READ, message % {"cause": cause}, status=409)
