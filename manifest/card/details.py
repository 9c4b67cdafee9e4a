"""A change's detail as labelled values and tables.

Each reader takes the keys that it knows out of the detail. Whatever is left, such as a plug-in's own keys or
a list that is not settled yet, is shown under its name.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agent_platform.i18n import joined
from manifest.card.values import CardTable, CardValue, Line, compared, is_object, lines, value_of, with_blanks
from tools.changes import ChangeKind

Record = dict[str, Any]
Cell = Callable[[Record], CardValue]

# One placeholder keeps its value's type, and an object with a placeholder in a key is unsettled as a whole.
_MAY_BE_NO_TEXT = re.compile(r'\A\{\{[^{}]*\}\}\Z|\}\}[^"{}]*":')

_LABELS = {
    "auth": gettext_lazy("Signed in with"),
    "body": gettext_lazy("Body"),
    "columns": gettext_lazy("Columns"),
    "contentType": gettext_lazy("Sent as"),
    "expect": gettext_lazy("Only if the row holds"),
    "fields": gettext_lazy("Fields"),
    "form": gettext_lazy("Body"),
    "formDesignCode": gettext_lazy("Starts for each new row of"),
    "headers": gettext_lazy("Header"),
    "increment": gettext_lazy("Add to"),
    "json": gettext_lazy("Body"),
    "mainTable": gettext_lazy("Table"),
    "matchOn": gettext_lazy("Row found by"),
    "menu": gettext_lazy("Menu"),
    "method": gettext_lazy("Method"),
    "modifyColumns": gettext_lazy("Changed column"),
    "name": gettext_lazy("Name"),
    "opensRowsOf": gettext_lazy("Also opens the rows of"),
    "params": gettext_lazy("Values"),
    "patch": gettext_lazy("Changes"),
    "query": gettext_lazy("Query"),
    "roleIds": gettext_lazy("Role ids"),
    "steps": gettext_lazy("Steps"),
    "subject": gettext_lazy("Subject"),
    "tableComment": gettext_lazy("Description"),
    "tableNames": gettext_lazy("Tables"),
    "to": gettext_lazy("To"),
    "url": gettext_lazy("Address"),
}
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
_VERBS = {
    "query": gettext_lazy("read"),
    "create": gettext_lazy("add"),
    "update": gettext_lazy("change"),
    "delete": gettext_lazy("delete"),
    "export": gettext_lazy("export"),
}


@dataclass
class CardDetail:
    lines: list[Line] = field(default_factory=list)
    tables: list[CardTable] = field(default_factory=list)
    sql: str = ""


def read(kind: str, target: str, given: Record) -> CardDetail:
    if not is_object(given):
        return CardDetail([Line(_("Details"), value_of(given))])
    detail, rest = CardDetail(), dict(given)
    if kind == ChangeKind.PROCESS_DEPLOY and target:
        # The summary has only its name, and it is the key that decides which process is replaced.
        detail.lines.append(Line(_("Process key"), CardValue(with_blanks(target))))
    if reader := _READERS.get(kind):
        reader(detail, rest)
    if is_object(rest.get("before")) and is_object(rest.get("after")):
        detail.lines += compared(rest.pop("before"), rest.pop("after"))
    for key, value in rest.items():
        detail.lines += _labelled(key, value)
    return detail


def _labelled(key: str, value: Any) -> list[Line]:
    bare = key == "arguments" and value and is_object(value)
    return lines("" if bare else str(_LABELS.get(key, key)), value)


def _table(detail: CardDetail, rest: Record) -> None:
    _drop_blanks(rest, "tableComment", "indexes", "addIndexes", "addColumns", "modifyColumns", "ddl")
    cells: dict[str, Cell] = {
        _("Column"): _taken("columnName"),
        _("Holds"): _column_type,
        _("Required"): lambda column: CardValue("" if column.pop("nullable", True) else _("Yes")),
        _("Default"): _taken("defaultValue"),
        _("Description"): _taken("columnComment"),
    }
    columns = _tabulate(detail, rest, "columns", cells)
    # `columns` has them as they will be. It lacks the changed ones where the table could not be read.
    for key in "addColumns", "modifyColumns":
        names = [each.get("columnName") for each in _records(dict(rest), key)]
        if names and all(any(name == each.get("columnName") for each in columns) for name in names):
            del rest[key]
    indexes = [
        [
            CardValue(_("No two rows share") if index.get("indexType") == "UNIQUE" else _("Indexed by")),
            value_of(index["columnNames"]),
        ]
        for key in ("indexes", "addIndexes")
        for index in _records(rest, key, "columnNames")
    ]
    if indexes:
        detail.tables.append(CardTable([], indexes))
    if isinstance(statements := rest.get("ddl"), list):
        detail.sql = "\n".join(f"{statement};" for statement in statements)
        del rest["ddl"]


def _column_type(column: Record) -> CardValue:
    kind, sizes = column.pop("columnType", ""), {key: column.pop(key, None) for key in ("length", "scale")}
    if kind == "STRING":
        return CardValue(_("Text, up to %(length)s characters") % sizes)
    if kind == "DECIMAL":
        return CardValue(_("Number, %(length)s digits, %(scale)s after the point") % sizes)
    return CardValue(str(_TYPES.get(str(kind), kind)))


def _form(detail: CardDetail, rest: Record) -> None:
    _drop_blanks(rest, "menu", "roleIds", "grants", "opensRowsOf")
    cells: dict[str, Cell] = {
        _("Field"): _taken("title"),
        _("Column"): _column_of,
        _("Entered as"): _widget,
        _("Required"): _taken("required"),
        _("Searchable"): _taken("searchable"),
    }
    _tabulate(detail, rest, "fields", cells)
    grants = _records(rest, "grants", "name", "permissions")
    if any(grant.get("to") == "role" for grant in grants):
        rest.pop("roleIds", None)
    for grant in grants:
        who = _("The role %(name)s may now") if grant.get("to") == "role" else _("%(name)s may now")
        verbs = [_VERBS.get(str(name).rpartition(":")[2], name) for name in grant["permissions"]]
        detail.lines.append(Line(who % grant, CardValue(_(", ").join(map(str, verbs)))))
    if is_object(rest.get("before")) and is_object(rest.get("after")):
        rest.pop("patch", None)
        before, after = (
            {key.removeprefix("fields."): part for key, part in rest.pop(side).items()}
            for side in ("before", "after")
        )
        detail.lines += [line for line in compared(before, after) if not line.value.is_kept]


def _column_of(form_field: Record) -> CardValue:
    name, column = form_field.pop("field", ""), form_field.pop("column", "")
    return value_of(name) if column in ("", name) else CardValue(f"{column} ({name})")


def _widget(form_field: Record) -> CardValue:
    widget = value_of(form_field.pop("widget", None))
    choices = [
        str(each["label"]) if each["label"] == each["value"] else f"{each['label']} ({each['value']})"
        for each in _records(form_field, "options", "label", "value")
    ]
    return CardValue(f"{widget.text}: {', '.join(choices)}") if choices else widget


def _process(detail: CardDetail, rest: Record) -> None:
    rest.pop("name", None)  # The summary has it.
    _tabulate(detail, rest, "steps", {_("Step"): _taken("name"), _("Decided by"): _approvers})


def _approvers(step: Record) -> CardValue:
    everyone, role, users = step.pop("mode", "") == "all", step.pop("role", None), step.pop("users", None)
    names = [value_of(each) for each in (users if isinstance(users, list) else [role or users])]
    if role:
        words = _("everyone in the role %(who)s") if everyone else _("anyone in the role %(who)s")
    elif isinstance(users, list) and len(users) == 1:
        words = "%(who)s"
    else:
        words = _("all of %(who)s") if everyone else _("any one of %(who)s")
    least_settled = max(names, key=lambda name: name.unsettled, default=CardValue())
    return least_settled._replace(text=words % {"who": ", ".join(name.text for name in names)})


def _row(detail: CardDetail, rest: Record) -> None:
    operation, _pk = rest.pop("operation", None), rest.pop("pk", None)  # The summary has them.
    data, before, after = (rest.pop(key, None) for key in ("data", "before", "after"))
    new = after or data
    if before and operation == "delete":
        detail.lines += [
            Line(label, CardValue(note=_("deleted"), was=old)) for label, old in lines("", before)
        ]
    elif before and is_object(new):
        detail.lines += compared(before, new)
    else:
        detail.lines += lines(_("Before"), before) if before else []
        detail.lines += lines("" if is_object(new) else _("Values"), new) if new else []
    for key, words in ("increment", _("Add to %(field)s")), ("expect", _("Only if %(field)s is")):
        if is_object(rest.get(key)):
            detail.lines += [Line(words % {"field": name}, value) for name, value in lines("", rest.pop(key))]


def _request(detail: CardDetail, rest: Record) -> None:
    if isinstance(auth := rest.get("auth"), dict) and auth.keys() == {"secretName"}:
        rest["auth"] = auth["secretName"]
    if _is_text(rest.get("json")):
        body = value_of(rest.pop("json"))
        notes = _("sent as one text in quotes, not as a JSON object"), body.note
        detail.lines += [line for key in list(rest) for line in _labelled(key, rest.pop(key))]
        quoted = body._replace(text=f'"{body.text}"', note=joined(filter(None, notes)))
        detail.lines.append(Line(str(_LABELS["json"]), quoted))


def _is_text(value: Any) -> bool:
    """Tell whether a value is text, or will be once its placeholders are filled in."""
    match value:
        case {"$unknown": str(template)} if len(value) == 1:
            return not _MAY_BE_NO_TEXT.search(template)
    return isinstance(value, str)


def _tabulate(detail: CardDetail, rest: Record, key: str, cells: dict[str, Cell]) -> list[Record]:
    """Gives the records that it has shown. A column that none of them fills is left out."""
    records, head = _records(rest, key), [*cells, _("Also")]
    rows = [[*(cell(each) for cell in cells.values()), _others(each)] for each in map(dict, records)]
    if filled := [number for number in range(len(head)) if any(row[number] != CardValue() for row in rows)]:
        rows = [[row[number] for number in filled] for row in rows]
        detail.tables.append(CardTable([head[number] for number in filled], rows))
    return records


def _records(rest: Record, key: str, *needed: str) -> list[Record]:
    """Copies of a list's objects, taken out of `rest` only if it has that shape."""
    found = rest.get(key)
    if isinstance(found, list) and all(is_object(each) and each.keys() >= set(needed) for each in found):
        return [dict(each) for each in rest.pop(key)]
    return []


def _taken(key: str) -> Cell:
    return lambda record: CardValue() if (value := record.pop(key, None)) in (None, "") else value_of(value)


def _others(record: Record) -> CardValue:
    return CardValue(
        "\n".join(f"{label}: {value.text or value.note}" for label, value in lines("", record) if record)
    )


def _drop_blanks(rest: Record, *keys: str) -> None:
    for key in keys:
        if not rest.get(key):
            rest.pop(key, None)


_READERS: dict[str, Callable[[CardDetail, Record], None]] = {
    ChangeKind.TABLE_CREATE: _table,
    ChangeKind.TABLE_ALTER: _table,
    ChangeKind.FORM_CREATE: _form,
    ChangeKind.FORM_UPDATE: _form,
    ChangeKind.FORM_PUBLISH: _form,
    ChangeKind.PROCESS_DEPLOY: _process,
    ChangeKind.DATA_WRITE: _row,
    ChangeKind.GENERIC_TOOL: _request,
}
