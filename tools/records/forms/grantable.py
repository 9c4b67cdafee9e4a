"""Decides which of a form's permissions a member may give by publishing it.

Publishing passes access on, and makes none: whoever publishes must already be able to do the same to the same
columns, through forms that are published. Only a table or a column that nobody uses yet is open to all.
"""

from django.db import connections
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from tools.changes import Rehearsal
from tools.records.forms import access, specs
from tools.records.models import Form, Table
from tools.records.tables import dynamic, physical


def permissions(rehearsal: Rehearsal, form: Form) -> list[str]:
    """Return the permissions that publishing this draft grants, or raise FORM_ROWS_CLOSED."""
    identity, table = rehearsal.identity, form.table
    if identity.is_admin:
        return access.permissions(form.code)
    live = {each.code: _columns(each.published) for each in _published_over(rehearsal, table)}
    if not live and not _has_rows(table):
        return access.permissions(form.code)
    # The columns that it has now count too. Or one could take them off, and hold the form when they are back.
    wanted, on_forms = _columns(form.draft) | _columns(form.published), set().union(*live.values())
    in_use = (wanted & on_forms) | _filled(table, wanted - on_forms)
    granted, closed = [], set()
    for verb in access.VERBS:
        held = [columns for code, columns in live.items() if identity.can(access.permission(code, verb))]
        lacking = in_use.difference(*held)
        if held and not lacking:
            granted.append(access.permission(form.code, verb))
        elif form.published:
            # Whoever holds this permission of the form already would gain its new columns.
            closed |= lacking - _columns(form.published)
    if closed or not granted:
        raise _closed(identity.username, form, closed or _unreadable(rehearsal, live, in_use) or wanted)
    return granted


def _unreadable(rehearsal: Rehearsal, live: dict[str, set[str]], columns: set[str]) -> set[str]:
    can = rehearsal.identity.can
    return columns.difference(*(each for code, each in live.items() if can(access.permission(code, "query"))))


def _closed(user: str, form: Form, columns: set[str]) -> PlatformError:
    message = _(
        "Publishing %(code)s would give more access to the rows of %(table)s than %(user)s has, in: "
        "%(columns)s. Ask an administrator to publish it, or for the permissions of a form that has these "
        "columns."
    ) % {"code": form.code, "table": form.table.name, "user": user, "columns": listing(columns)}
    return PlatformError("FORM_ROWS_CLOSED", message, status=403)


def _columns(fields: str) -> set[str]:
    return {field.column for field in specs.parse(fields)}


def _published_over(rehearsal: Rehearsal, table: Table) -> list[Form]:
    forms = {each.key: each for each in Form.rows.of(table.tenant_id).filter(table_id=table.pk)}
    forms |= {key: each for (kind, key), each in rehearsal.made.items() if kind == "form"}
    return [each for each in forms.values() if each.published and each.table_id == table.pk]


def _has_rows(table: Table) -> bool:
    """Tell whether a table has any row. Deleted rows count, since an undo may bring them back."""
    if table.is_rehearsed and not physical.exists(connections["default"], table.tenant_id, table.name):
        return False
    return bool(dynamic.model_of(table).objects.exists())


def _filled(table: Table, names: set[str]) -> set[str]:
    """Return those of these columns in which some row has a value other than the default."""
    if not (names and _has_rows(table)):
        return set()
    stored = (
        physical.read(connections["default"], table.tenant_id, table.name)
        if table.is_rehearsed
        else table.spec
    )
    rows, filled = dynamic.build(table.tenant_id, table.name, stored.columns).objects, set()
    for name in names & stored.by_name.keys():
        attribute, default = dynamic.attribute(name), table.spec.by_name[name].default_value
        if rows.exclude(**{attribute: None}).exclude(**{attribute: default}).exists():
            filled.add(name)
    return filled
