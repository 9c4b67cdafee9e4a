"""Tools that make, change and show business tables."""

from django.utils.translation import gettext_lazy, gettext_noop
from pydantic import Field

from agent_platform.effects import Effect
from agent_platform.tenancy import permissions
from agent_platform.validation import StrictModel
from tools.changes import Change, ChangeKind, Phrase, Rehearsal
from tools.records.tables import creating
from tools.records.tables.specs import TableSpec
from tools.registry import Call, Risk, tool

permissions.register_area("agent:datamodel", gettext_lazy("tables"), ("query", "create", "update"))


class NewTable(StrictModel):
    model: TableSpec


class TableResult(StrictModel):
    id: int
    table_name: str
    column_count: int
    """Without the five that every table gets."""
    skipped: bool = Field(default=False, exclude_if=lambda skipped: not skipped)
    """Present when the table was so already."""


def _result(outcome: creating.Outcome) -> TableResult:
    table, skipped = outcome
    return TableResult(
        id=table.pk, table_name=table.name, column_count=len(table.spec.columns), skipped=skipped
    )


def _describe_create(rehearsal: Rehearsal, args: NewTable) -> Change:
    spec = args.model
    return Change(
        Phrase(gettext_noop("Create the table %(table)s"), {"table": spec.table_name}),
        spec.table_name,
        {**spec.model_dump(exclude={"table_name"}), "ddl": creating.statements(rehearsal.tenant_id, spec)},
    )


@tool(
    risk=Risk.IRREVERSIBLE,
    effect=Effect.REPEATABLE,
    permissions=[creating.PERMISSION],
    kind=ChangeKind.TABLE_CREATE,
    describe=_describe_create,
    rehearse=lambda rehearsal, args: _result(creating.rehearse_create(rehearsal, args.model)),
)
def datamodel_create(call: Call, args: NewTable) -> TableResult:
    """Creates a business table. An identical repeat changes nothing, and says `skipped`."""
    return _result(creating.create(call.identity, args.model))
