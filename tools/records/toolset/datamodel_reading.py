"""Tools that show business tables."""

import builtins
from functools import partial
from typing import Annotated, Generic, Self, TypeVar, get_args

from django.db import connections
from django.utils.translation import gettext as _
from pydantic import model_validator

from agent_platform.hints import Hint
from agent_platform.validation import GENERIC, StrictModel
from tools.changes import Rehearsal
from tools.records.models.tables import Table
from tools.records.tables import altering, creating, limits, lookup, naming, physical, values
from tools.records.tables.specs import Alteration, Column, Index, TableName, TableSpec, TypeName
from tools.registry import Call, Risk, tool
from tools.simulation import Simulation

T = TypeVar("T")

read_only = partial(
    tool,
    risk=Risk.READ_ONLY,
    permissions=["agent:datamodel:query"],
    simulation=Simulation(cannot_see=("table",)),
)


class Nothing(StrictModel):
    pass


class Keyword(StrictModel):
    keyword: str = ""
    """Looked for in names and comments."""


class OneTable(StrictModel):
    table_name: Annotated[TableName, Hint("Table", "A registered table.")]


class Proposal(StrictModel):
    model: Annotated[TableSpec | None, Hint("New table", "The table to create.")] = None
    """As for datamodel_create."""
    update: Annotated[Alteration | None, Hint("Or changes", "The changes to a table.")] = None
    """The arguments of datamodel_update."""

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.model is None) == (self.update is None):
            raise ValueError(_("Give either `model` or `update`."))
        return self


class Listing(StrictModel, Generic[T]):
    model_config = GENERIC

    list: builtins.list[T]
    total: int


class TableSummary(StrictModel):
    id: int
    table_name: str
    table_comment: str
    column_count: int


class Structure(StrictModel):
    id: int
    table_name: str
    table_comment: str
    columns: list[Column]
    indexes: list[Index]
    system_columns: list[str]


class PhysicalTable(StrictModel):
    table_name: str | None
    """Null if it isn't registered and its SQL name doesn't tell."""
    physical_name: str
    registered: bool


class TypeFacts(StrictModel):
    column_type: str
    description: str


class Statements(StrictModel):
    table_name: str
    ddl: list[str]


@read_only(title="List tables")
def datamodel_list(call: Call, args: Keyword) -> Listing[TableSummary]:
    """Lists the registered tables."""
    keyword = args.keyword.strip().casefold()
    found = [
        TableSummary(
            id=table.pk,
            table_name=table.name,
            table_comment=table.spec.table_comment,
            column_count=len(table.spec.columns),
        )
        for table in Table.rows.of(call.identity.tenant_id).order_by("name")
        if keyword in table.name or keyword in table.spec.table_comment.casefold()
    ]
    return Listing[TableSummary](list=found, total=len(found))


@read_only(title="Read a table's structure")
def datamodel_structure(call: Call, args: OneTable) -> Structure:
    """Gives a table's columns and indexes."""
    table = lookup.find(Rehearsal(call.identity), args.table_name)
    return Structure(
        id=table.pk, system_columns=[*naming.SYSTEM_COLUMNS], **table.spec.model_dump(by_alias=False)
    )


@read_only(title="List SQL tables")
def datamodel_physical_tables(call: Call, args: Nothing) -> Listing[PhysicalTable]:
    """Lists the SQL tables in this tenant's namespace, and says which are registered."""
    tenant_id = call.identity.tenant_id
    names = Table.rows.of(tenant_id).values_list("name", flat=True)
    registered = {naming.physical_name(tenant_id, name): name for name in names}
    found = [
        PhysicalTable(
            table_name=registered.get(name) or naming.typed_name(tenant_id, name),
            physical_name=name,
            registered=name in registered,
        )
        for name in physical.names(connections["default"], tenant_id)
    ]
    return Listing[PhysicalTable](list=found, total=len(found))


@read_only(title="List column types")
def datamodel_column_types(call: Call, args: Nothing) -> Listing[TypeFacts]:
    """Lists the types that a column can have."""
    facts = {
        "STRING": _("Text of up to `length` characters: 255 if left out, and at most %(most)d.")
        % {"most": limits.STRING_LENGTH},
        "TEXT": _("Text of up to %(most)d bytes. It cannot be indexed.") % {"most": values.TEXT_BYTES},
        "LONG_TEXT": _("Text as long as any value may be. It cannot be indexed."),
        **{
            kind: _("A whole number from %(least)d to %(most)d.")
            % {"least": -(2 ** (bits - 1)), "most": 2 ** (bits - 1) - 1}
            for kind, bits in values.INTEGER_BITS.items()
        },
        "DECIMAL": _("An exact number, read as text: `length` digits (18), `scale` (2) after the point."),
        "BOOLEAN": _("True or false."),
        "DATE": _("A day, as in 2030-01-31."),
        "DATETIME": _("A moment, as in 2030-01-31T09:30:00Z. Without an offset it is in UTC."),
        "JSON": _("Any JSON value. It cannot be indexed."),
    }
    found = [TypeFacts(column_type=kind, description=facts[kind]) for kind in get_args(TypeName)]
    return Listing[TypeFacts](list=found, total=len(found))


@read_only(title="Preview a table's SQL")
def datamodel_preview_ddl(call: Call, args: Proposal) -> Statements:
    """Shows the SQL that would create or change a table, and runs none of it."""
    tenant_id = call.identity.tenant_id
    if args.model:
        return Statements(table_name=args.model.table_name, ddl=creating.statements(tenant_id, args.model))
    assert args.update
    spec = lookup.find(Rehearsal(call.identity), args.update.table_name).spec
    return Statements(table_name=spec.table_name, ddl=altering.statements(tenant_id, spec, args.update))
