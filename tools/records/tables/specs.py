"""The models of a table's structure. A valid spec is complete, and can be created on every database."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agent_platform.errors import suggestion
from agent_platform.guards import jsontext
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import is_known
from tools.records.tables import limits, naming, values

InCapitals = BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)

TypeName = Literal[
    "STRING", "TEXT", "LONG_TEXT", "TINYINT", "INT", "LONG", "DECIMAL", "BOOLEAN", "DATE", "DATETIME", "JSON"
]
_TYPE_WORDS = {
    "STRING": "Text",
    "TEXT": "Long text",
    "LONG_TEXT": "Very long text",
    "TINYINT": "Small whole number",
    "INT": "Whole number",
    "LONG": "Large whole number",
    "DECIMAL": "Decimal number",
    "BOOLEAN": "Yes or no",
    "DATE": "Date",
    "DATETIME": "Date and time",
    "JSON": "Structured data",
}
ColumnType = Annotated[TypeName, InCapitals, Hint(labels=_TYPE_WORDS)]
TableName = Annotated[str, AfterValidator(naming.table_name), Hint(names="tables")]
ColumnName = Annotated[str, AfterValidator(naming.column_name)]
Name = Annotated[str, AfterValidator(naming.identifier)]
Comment = Annotated[str, Field(max_length=1000)]


class Column(StrictModel):
    column_name: Annotated[ColumnName, Hint("Name", "Lower-case letters, digits and _.")]
    column_type: Annotated[ColumnType, Hint("Type", "What it holds.")]
    column_comment: Annotated[Comment, Hint("Description", "What it is for.")] = ""
    length: Annotated[int | None, Hint(advanced=True)] = Field(default=None, ge=1)
    """A STRING's characters (255 if left out), or all of a DECIMAL's digits (18)."""
    scale: Annotated[int | None, Hint("Decimals", advanced=True)] = Field(
        default=None, ge=0, le=limits.DECIMAL_PLACES
    )
    """A DECIMAL's digits after the point (2 if left out)."""
    nullable: Annotated[bool, Hint("May be empty", "A row needs no value here.")] = True
    default_value: Annotated[Any, Hint("Default", advanced=True)] = None
    """For rows that give none. It is a value, never an SQL expression."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.scale and self.column_type != "DECIMAL":
            raise ValueError(_("Only a DECIMAL has a scale. Remove it."))
        if self.column_type == "DECIMAL":
            self.length = self.length or 18
            self.scale = min(2, self.length) if self.scale is None else self.scale
        elif self.column_type == "STRING":
            self.length, self.scale = self.length or 255, None
        elif self.length:
            raise ValueError(_("Only a STRING and a DECIMAL have a length. Remove it."))
        else:
            self.scale = None
        limits.check_column(self)
        if is_known(self.default_value):
            try:
                self.default_value = values.clean(self, self.default_value)
            except ValueError as error:
                raise ValueError(f"defaultValue: {error}") from None
        return self

    @property
    def type_text(self) -> str:
        """Return the type with its sizes, as in `DECIMAL(18,2)`."""
        sizes = ",".join(str(size) for size in (self.length, self.scale) if size is not None)
        return f"{self.column_type}({sizes})" if sizes else self.column_type

    @property
    def shape(self) -> tuple[str, bool]:
        """Return all that the database knows of the column, which is not its comment or its default."""
        return self.type_text, self.nullable


class Index(StrictModel):
    index_name: Annotated[Name | None, Hint("Name", "Lower-case letters, digits and _.")] = None
    index_type: Annotated[
        Literal["UNIQUE", "NORMAL"],
        InCapitals,
        Hint(
            "Kind",
            "Whether two rows may share its values.",
            labels={"UNIQUE": "No duplicates", "NORMAL": "Duplicates allowed"},
        ),
    ] = "NORMAL"
    column_names: Annotated[list[Name], Hint("Columns", "In order.")] = Field(
        min_length=1, max_length=limits.INDEX_COLUMNS
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        refuse_repeats(self.column_names)
        words = "_".join(["uk" if self.unique else "ix", *self.column_names])
        self.index_name = self.index_name or words[: naming.MAX_LENGTH].rstrip("_")
        return self

    @property
    def unique(self) -> bool:
        return self.index_type == "UNIQUE"

    @property
    def shape(self) -> tuple[bool, tuple[str, ...]]:
        return self.unique, tuple(self.column_names)


class TableSpec(StrictModel):
    table_name: Annotated[TableName, Hint("Name", action="create")]
    """Starts with biz_."""
    table_comment: Annotated[Comment, Hint("Description", "What its rows are.")] = ""
    columns: Annotated[list[Column], Hint(item="Column")] = Field(min_length=1, max_length=limits.COLUMNS)
    """Beside id, creator, create_time, update_time and deleted, which every table gets."""
    indexes: Annotated[
        list[Index], Hint(help="They speed up searches, or forbid duplicates.", item="Index", advanced=True)
    ] = Field(default=[], max_length=limits.INDEXES)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        refuse_repeats(column.column_name for column in self.columns)
        refuse_repeats(str(index.index_name) for index in self.indexes)
        limits.check_row(self.columns)
        for index in self.indexes:
            for name in index.column_names:
                if name not in self.by_name:
                    raise ValueError(
                        _("The index %(index)s names %(name)s, which is not among the columns. %(fix)s")
                        % {"index": index.index_name, "name": name, "fix": suggestion(name, self.by_name)}
                    )
            limits.check_index(str(index.index_name), [self.by_name[name] for name in index.column_names])
        return self

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.column_name: column for column in self.columns}

    def column(self, name: str) -> Column | None:
        """Return the column of this name in any letter case, or None."""
        return self.by_name.get(name.strip().lower())

    def text(self) -> str:
        return jsontext.dumps(self.model_dump())


class ColumnPatch(StrictModel):
    """What is left out stays as it is, but a new type starts from its own length and scale."""

    column_name: Annotated[
        ColumnName, Hint("Name", "Lower-case letters, digits and _.", part_of=("tableName",))
    ]
    column_type: Annotated[ColumnType | None, Hint("Type", "What it holds.")] = None
    column_comment: Annotated[Comment | None, Hint("Description", "What it is for.")] = None
    length: Annotated[int | None, Hint(help="Its new length.", advanced=True)] = Field(default=None, ge=1)
    scale: Annotated[
        int | None, Hint("Decimals", "Its new number of digits after the point.", advanced=True)
    ] = Field(default=None, ge=0, le=limits.DECIMAL_PLACES)
    nullable: Annotated[bool | None, Hint("May be empty", "A row needs no value here.")] = None
    default_value: Annotated[Any, Hint("Default", advanced=True)] = None
    """Null removes the default."""


class Alteration(StrictModel):
    table_name: Annotated[TableName, Hint("Table", "A registered table.", action="change")]
    add_columns: Annotated[list[Column], Hint("New columns", item="Column")] = Field(
        default=[], max_length=limits.COLUMNS
    )
    """Existing rows get a new column's default."""
    modify_columns: Annotated[
        list[ColumnPatch], Hint("Changed columns", "What is left out stays as it is.", item="Column")
    ] = Field(default=[], max_length=limits.COLUMNS)

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.names:
            raise ValueError(_("Give addColumns or modifyColumns."))
        refuse_repeats(self.names)
        return self

    @property
    def names(self) -> list[str]:
        return [new.column_name for new in self.add_columns] + [
            patch.column_name for patch in self.modify_columns
        ]


def refuse_repeats(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(_("The name %(name)s is given more than once. Give it once.") % {"name": name})


@lru_cache(maxsize=512)
def parse(text: str) -> TableSpec:
    """Return the spec in a table's stored text. The result is cached and shared, so never change it."""
    return TableSpec.model_validate(json.loads(text))
