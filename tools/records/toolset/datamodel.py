"""Tools that make and change business tables."""

from contextlib import suppress
from typing import Annotated

from django.utils.translation import gettext_lazy, gettext_noop
from pydantic import Field

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.tenancy import permissions
from agent_platform.validation import StrictModel
from tools.changes import Change, Phrase, Rehearsal
from tools.records import bindings
from tools.records.tables import altering, creating, forecasts, lookup
from tools.records.tables.details import TableAlterDetail, TableCreateDetail, TableRegisterDetail
from tools.records.tables.specs import Alteration, TableName, TableSpec
from tools.records.toolset.datamodel_reading import Listing
from tools.registry import Call, Risk, tool

permissions.register_area("agent:datamodel", gettext_lazy("tables"), ("query", "create", "update"))


class NewTable(StrictModel):
    model: Annotated[TableSpec, Hint("Table", "The table to create.")]


class TableNames(StrictModel):
    table_names: Annotated[
        list[Annotated[TableName, Hint(action="adopt")]], Hint("Tables", "Their names.")
    ] = Field(min_length=1, max_length=100)


class TableResult(StrictModel):
    id: int
    table_name: str
    column_count: int
    """Without the five that every table gets."""
    skipped: bool = Field(default=False, exclude_if=lambda skipped: not skipped)
    """Present when the table was so already."""


def _result(outcome: creating.CreateResult) -> TableResult:
    table, skipped = outcome
    return TableResult(
        id=table.pk, table_name=table.name, column_count=len(table.spec.columns), skipped=skipped
    )


def _describe_create(rehearsal: Rehearsal, args: NewTable) -> Change:
    spec = args.model
    return Change(
        Phrase(gettext_noop("Create the table %(table)s"), {"table": spec.table_name}),
        spec.table_name,
        TableCreateDetail(
            **spec.model_dump(exclude={"table_name"}), ddl=creating.statements(rehearsal.tenant_id, spec)
        ),
    )


@tool(
    title="Create a table",
    risk=Risk.IRREVERSIBLE,
    effect=Effect.REPEATABLE,
    changes_schema=True,
    permissions=[creating.PERMISSION],
    detail=TableCreateDetail,
    trusted_result=True,
    describe=_describe_create,
    rehearse=lambda rehearsal, args: _result(creating.rehearse_create(rehearsal, args.model)),
    foresee=forecasts.create,
    settles=bindings.settled_by_new_tables,
)
def datamodel_create(call: Call, args: NewTable) -> TableResult:
    """Creates a business table. An identical repeat changes nothing, and says that it was skipped."""
    outcome = creating.create(call.identity, args.model)
    call.rebind(*bindings.of_table(args.model), *bindings.of_columns(args.model, args.model.by_name))
    return _result(outcome)


def _describe_update(rehearsal: Rehearsal, args: Alteration) -> Change:
    added = [column.model_dump() for column in args.add_columns]
    patches = [patch.model_dump(exclude_unset=True) for patch in args.modify_columns]
    detail = TableAlterDetail(add_columns=added, modify_columns=patches, columns=added, ddl=[])
    with suppress(PlatformError):
        # The statements and the merged columns would show the table to someone who may not see it.
        rehearsal.identity.require(altering.PERMISSION)
        spec = lookup.find(rehearsal, args.table_name).spec
        wanted = altering.altered(spec, args)
        detail.columns = [wanted.by_name[name].model_dump() for name in args.names]
        detail.ddl = altering.statements(rehearsal.tenant_id, spec, args)
    summary = gettext_noop("Add or change %(columns)s in the table %(table)s")
    return Change(
        Phrase(summary, {"columns": ", ".join(args.names), "table": args.table_name}), args.table_name, detail
    )


@tool(
    title="Change a table",
    risk=Risk.IRREVERSIBLE,
    effect=Effect.REPEATABLE,
    changes_schema=True,
    permissions=[altering.PERMISSION],
    detail=TableAlterDetail,
    trusted_result=True,
    describe=_describe_update,
    rehearse=lambda rehearsal, args: _result(altering.rehearse(rehearsal, args)),
    foresee=forecasts.alter,
    bindings=bindings.of_alteration,
)
def datamodel_update(call: Call, args: Alteration) -> TableResult:
    """Adds columns to a table, or changes some. It never drops a column, and refuses to lose a value."""
    call.change = _describe_update(Rehearsal(call.identity), args)
    outcome = altering.alter(
        call.identity, args, check=lambda spec: call.verify(*bindings.of_columns(spec, args.names))
    )
    call.rebind(*bindings.after_alteration(outcome.table.spec, args, skipped=outcome.skipped))
    return _result(outcome)


def _results(outcomes: list[creating.CreateResult]) -> Listing[TableResult]:
    return Listing[TableResult](list=[_result(outcome) for outcome in outcomes], total=len(outcomes))


def _describe_import(rehearsal: Rehearsal, args: TableNames) -> Change:
    names = ", ".join(args.table_names)
    summary = Phrase(gettext_noop("Register the existing SQL tables %(tables)s"), {"tables": names})
    return Change(summary, names, TableRegisterDetail(table_names=args.table_names))


@tool(
    title="Register SQL tables",
    risk=Risk.LOW,
    effect=Effect.REPEATABLE,
    changes_schema=True,
    permissions=[creating.PERMISSION],
    detail=TableRegisterDetail,
    trusted_result=True,
    describe=_describe_import,
    rehearse=lambda rehearsal, args: _results(creating.rehearse_adopt(rehearsal, args.table_names)),
    foresee=forecasts.adopt,
)
def datamodel_import(call: Call, args: TableNames) -> Listing[TableResult]:
    """Registers SQL tables that already exist in this tenant's namespace. It changes nothing in them."""
    return _results(creating.adopt(call.identity, args.table_names))
