"""The details of changes to tables, as the manifest card draws and counts them."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from tools.changes import ChangeKind, Late, Unknown
from tools.details import CardValue, Detail, Drawing, Record

_TYPES = {
    "BOOLEAN": gettext_lazy("Yes or no"),
    "DATE": gettext_lazy("Date"),
    "DATETIME": gettext_lazy("Date and time"),
    "INT": gettext_lazy("Whole number"),
    "JSON": gettext_lazy("Structured data"),
    "LONG": gettext_lazy("Large whole number"),
    "LONG_TEXT": gettext_lazy("Very long text"),
    "TEXT": gettext_lazy("Long text"),
    "TINYINT": gettext_lazy("Small whole number"),
}


class TableCreateDetail(Detail, name="table.create", kind=ChangeKind.TABLE_CREATE):
    table_comment: str
    columns: Late[list[Record]]
    indexes: Late[list[Record]]
    ddl: Late[list[str]]

    def draw(self, drawing: Drawing) -> None:
        drawing.optional(_("Description"), self.table_comment)
        _draw_columns(drawing, self.columns)
        if isinstance(self.indexes, Unknown):
            drawing.values({"indexes": self.indexes})
        else:
            drawing.table([], ([_index_label(index), index["columnNames"]] for index in self.indexes))
        drawing.sql(self.ddl)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("create %(count)d table", "create %(count)d tables", count)


class TableAlterDetail(Detail, name="table.alter", kind=ChangeKind.TABLE_ALTER):
    add_columns: Late[list[Record]]
    modify_columns: Late[list[Record]]
    columns: Late[list[Record]]
    """The new and the changed columns as they will be. Only the new ones, if the table could not be read."""
    ddl: Late[list[str]]

    def draw(self, drawing: Drawing) -> None:
        for label, given in ("addColumns", self.add_columns), (_("Changed column"), self.modify_columns):
            if isinstance(given, Unknown) or not _names(given) <= _names(self.columns):
                drawing.value(label, given)
        _draw_columns(drawing, self.columns)
        drawing.sql(self.ddl)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("alter %(count)d table", "alter %(count)d tables", count)


class TableRegisterDetail(Detail, name="table.register", kind=ChangeKind.TABLE_REGISTER):
    table_names: list[str]

    def draw(self, drawing: Drawing) -> None:
        drawing.value(_("Tables"), self.table_names)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("register %(count)d set of tables", "register %(count)d sets of tables", count)


def _draw_columns(drawing: Drawing, columns: Late[list[Record]]) -> None:
    drawing.records(
        _("Columns"),
        columns,
        {
            _("Column"): "columnName",
            _("Holds"): _pop_type,
            _("Required"): lambda column: not column.pop("nullable", True) or None,
            _("Default"): "defaultValue",
            _("Description"): "columnComment",
        },
    )


def _pop_type(column: Record) -> str:
    kind, sizes = column.pop("columnType", ""), {key: column.pop(key, None) for key in ("length", "scale")}
    if kind == "STRING":
        return _("Text, up to %(length)s characters") % sizes
    if kind == "DECIMAL":
        return _("Number, %(length)s digits, %(scale)s after the point") % sizes
    return str(_TYPES.get(kind, kind))


def _index_label(index: Record) -> CardValue:
    return CardValue(_("No two rows share") if index["indexType"] == "UNIQUE" else _("Indexed by"))


def _names(columns: Late[list[Record]]) -> set[str]:
    return set() if isinstance(columns, Unknown) else {column["columnName"] for column in columns}
