"""Tools for the rows of a published form. They need that form's own permissions."""

import re
from typing import Annotated, Any, Self

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import BeforeValidator, Field, model_validator

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import Change, Late, NotProbed, Rehearsal
from tools.records import bindings, rows
from tools.records.forms import published
from tools.records.rows import dry_run, simulated
from tools.records.rows.details import RowDetail
from tools.records.rows.fields import RowForm
from tools.records.rows.reading import MAX_PAGE_SIZE, FormRow
from tools.records.rows.requests import Request
from tools.records.rows.stores import RehearsedStore, TableStore
from tools.records.rows.undo import undo_in
from tools.records.rows.updates import ROW_CHANGED
from tools.registry import Call, Risk, RowAccess, tool
from tools.simulation import SimulatedCall, Simulation


def _digits_as_number(pk: Any) -> Any:
    """Return an id that is given as text as a number. It may be negative, as a trial's ids are."""
    return int(pk) if isinstance(pk, str) and re.fullmatch(r"-?\d{1,28}", pk.strip()) else pk


RowId = Annotated[
    int, BeforeValidator(_digits_as_number), Hint("Row ID", "The id that the row got when it was added.")
]


class InForm(StrictModel):
    code: Annotated[str, Hint("Form", "A published form.", names="forms")]
    """The form's."""


class NewRow(InForm):
    data: Annotated[Late[dict[str, Any]], Hint("Row", fields_from="code")]
    """Values by field."""
    match_on: Annotated[list[str] | None, Hint(part_of=("code",), advanced=True)] = Field(
        default=None, min_length=1
    )
    """The fields of a unique index. A row that has the same values there is changed, and none is added."""

    def request(self) -> Request:
        return Request("upsert" if self.match_on else "create", self.code, None, self.data, self.match_on)


class RowChanges(InForm):
    pk: Late[RowId]
    data: Annotated[Late[dict[str, Any]], Hint("Changes", fields_from="code", partial=True)] = {}
    """Values by field. The others stay as they are."""
    increment: Annotated[Late[dict[str, Any]], Hint("Add to", part_of=("code",), advanced=True)] = {}
    """Amounts by field, added to what the row holds at that moment. For counters and stock."""
    expect: Annotated[
        Late[dict[str, Any]], Hint("Only if the row holds", fields_from="code", partial=True, advanced=True)
    ] = {}
    """Values by field. If the row differs, the step fails with ROW_CHANGED."""

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not {"data", "increment"} & self.model_fields_set:
            raise ValueError(_("Give `data` or `increment`."))
        return self

    def request(self) -> Request:
        return Request("update", self.code, self.pk, self.data, None, self.increment, self.expect)


class RowToRead(InForm):
    pk: RowId


class RowToDelete(InForm):
    pk: Late[RowId]

    def request(self) -> Request:
        return Request("delete", self.code, self.pk)


class PageOfRows(rows.Search, InForm):
    page_no: Annotated[int, Hint("Page", "The first is 1.", advanced=True)] = Field(default=1, ge=1, le=10**9)
    page_size: Annotated[int, Hint(help="How many rows at most.", advanced=True)] = Field(
        default=100, ge=1, le=MAX_PAGE_SIZE
    )


class WrittenRowId(StrictModel):
    id: int


class Created(WrittenRowId):
    created: bool | None = Field(default=None, exclude_if=lambda created: created is None)
    """Present with matchOn: whether the row is new."""


def _result(write: rows.Write) -> Created:
    return Created(id=write.id, created=write.created if write.operation == "upsert" else None)


def _form(call: Call, code: str) -> RowForm:
    return published.current(call.identity, code)


def _describe(rehearsal: Rehearsal, args: NewRow | RowChanges | RowToDelete) -> Change:
    try:
        form = published.find(rehearsal, args.code)
    except (PlatformError, NotProbed):
        return args.request().change()
    return dry_run.describe(rehearsal, form, args.request())


def _rehearse(rehearsal: Rehearsal, args: NewRow | RowChanges | RowToDelete) -> Created:
    try:
        return _result(dry_run.rehearse(rehearsal, published.find(rehearsal, args.code), args.request()))
    except PlatformError as error:
        if error.code != ROW_CHANGED:
            raise
        # That is no fault of the definition's, and must not keep it from being published.
        raise NotProbed(
            _("The row differs from expect now. If it still does then, the step fails.")
        ) from None


def _perform(call: Call, request: Request) -> Created:
    # No savepoint: a step that fails is rolled back whole.
    with transaction.atomic(savepoint=False):
        form = published.held(call.identity, request.code, alone=request.operation == "upsert")
        call.verify(*bindings.of_row_write(form, request.fields, may_add=request.pk is None))
        write = request.apply(TableStore(call.identity, form, form.table, call.depth))
    call.change = dry_run.happened(form, request, write)
    call.memento = {"code": form.code, "table": form.table.name, "write": write._asdict()}
    return _result(write)


def _undo(call: Call, memento: dict[str, Any]) -> WrittenRowId:
    form, write = _form(call, memento["code"]), rows.Write(**memento["write"])
    if form.table.name != memento["table"]:
        message = _("The form %(code)s has left the table %(table)s since. Put row %(id)d right by hand.")
        raise PlatformError("ROW_UNDO_CONFLICT", message % {**memento, "id": write.id}, status=409)
    call.change = dry_run.undone(form, write, rows.undo(call.identity, form, write, depth=call.depth))
    return WrittenRowId(id=write.id)


def _simulate(call: SimulatedCall, args: NewRow | RowChanges | RowToDelete) -> Created:
    form, request = published.find(call.rehearsal, args.code), args.request()
    write = dry_run.rehearse(call.rehearsal, form, request)
    call.change = dry_run.happened(form, request, write)
    call.memento = {"code": form.code, "write": write._asdict()}
    return _result(write)


def _simulate_undo(rehearsal: Rehearsal, memento: dict[str, Any]) -> Change:
    form, write = published.find(rehearsal, memento["code"]), rows.Write(**memento["write"])
    return dry_run.undone(form, write, undo_in(RehearsedStore(rehearsal, form), write))


def _simulate_get(call: SimulatedCall, args: RowToRead) -> dict[str, Any]:
    return simulated.get(call, args.code, args.pk)


def _simulate_page(call: SimulatedCall, args: PageOfRows) -> rows.RowPage:
    return simulated.page(call, args.code, args, args.page_no, args.page_size)


_ROW_WRITE: dict[str, Any] = {
    "effect": Effect.DATABASE,
    "detail": RowDetail,
    "trusted_result": True,
    "describe": _describe,
    "rehearse": _rehearse,
    "undo": _undo,
    "simulation": Simulation(run=_simulate, undo=_simulate_undo),
    "bindings": lambda tenant_id, args: bindings.of_published(tenant_id, args.get("code")),
    "bound_by": ["code"],
}


@tool(title="Add a row", risk=Risk.LOW, row_access=RowAccess.OVERWRITES, **_ROW_WRITE)
def form_data_create(call: Call, args: NewRow) -> Created:
    """Adds a row to a published form. If asked to match, it changes the matching row if there is one."""
    return _perform(call, args.request())


@tool(title="Change a row", risk=Risk.MEDIUM, row_access=RowAccess.OVERWRITES, **_ROW_WRITE)
def form_data_update(call: Call, args: RowChanges) -> WrittenRowId:
    """Changes some fields of a form's row."""
    return _perform(call, args.request())


@tool(title="Delete a row", risk=Risk.HIGH, **_ROW_WRITE)
def form_data_delete(call: Call, args: RowToDelete) -> WrittenRowId:
    """Deletes a form's row. It stays in the table, marked as deleted, and frees its unique values."""
    return _perform(call, args.request())


@tool(
    title="Read a row",
    risk=Risk.READ_ONLY,
    row_access=RowAccess.READS,
    simulation=Simulation(run=_simulate_get),
)
def form_data_get(call: Call, args: RowToRead) -> FormRow:
    """Reads a form's row: its id, its fields, creator, create_time and update_time. A DECIMAL is text."""
    return rows.get(call.identity, _form(call, args.code), args.pk)


@tool(
    title="Find rows",
    risk=Risk.READ_ONLY,
    row_access=RowAccess.READS,
    simulation=Simulation(run=_simulate_page),
)
def form_data_page(call: Call, args: PageOfRows) -> rows.RowPage:
    """Reads a page of a form's rows, and counts all that match."""
    return rows.page(call.identity, _form(call, args.code), args, args.page_no, args.page_size)
