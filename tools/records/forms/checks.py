"""The checks of a form's design and publication. Each stands alone, and yields all its failures."""

from collections.abc import Iterable, Iterator, Sequence

from django.utils.translation import gettext as _
from pydantic.alias_generators import to_snake

from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.tenancy.models import Role
from tools.forecasts import FailedCheck
from tools.records.forms.specs import FormField
from tools.records.forms.widgets import WIDGETS
from tools.records.models import Menu
from tools.records.tables import values
from tools.records.tables.specs import Column, TableSpec

MAX_SHOWN = 20


def refuse(failed: Iterable[FailedCheck]) -> None:
    """Raise one error for all these failed checks, if there are any, under the code of the first."""
    if not (found := list(failed)):
        return
    shown = found[:MAX_SHOWN]
    message = " ".join(check.message for check in shown)
    if len(found) > len(shown):
        message += " " + _("There are %(count)d more.") % {"count": len(found) - len(shown)}
    problems = [{"error": check.code, "path": check.path, "message": check.message} for check in shown]
    raise PlatformError(shown[0].code, message, data={"problems": problems})


def column_of(field: FormField, table: TableSpec) -> Column | None:
    if field.column:
        return table.column(field.column)
    return table.column(field.field) or table.column(to_snake(field.field))


def design(fields: Sequence[FormField], table: TableSpec) -> Iterator[FailedCheck]:
    yield from widgets(fields)
    yield from (misplaced := list(columns(fields, table)))
    yield from fit(fields, table)
    if not misplaced:  # A misspelt column would be reported twice.
        yield from coverage(fields, table)


def widgets(fields: Iterable[FormField]) -> Iterator[FailedCheck]:
    for field in fields:
        names = {"field": field.field, "widget": field.widget}
        if (widget := WIDGETS.get(field.widget)) is None:
            cause = _('The field %(field)s has the unknown widget "%(widget)s".') % names
            yield FailedCheck("FORM_WIDGET_UNKNOWN", field.field, cause, suggestion(field.widget, WIDGETS))
        elif widget.needs_options and not field.options:
            cause = _("The field %(field)s is a %(widget)s without options.") % names
            fix = _("Give it options, each with a label and a value.")
            yield FailedCheck("FORM_OPTIONS_MISSING", field.field, cause, fix)
        elif field.options and not widget.needs_options:
            cause = _("The field %(field)s has options, which a %(widget)s doesn't offer.") % names
            fix = _("Give it an empty list of options, or make it a select, radio or checkbox.")
            yield FailedCheck("FORM_OPTIONS_INVALID", field.field, cause, fix)


def columns(fields: Iterable[FormField], table: TableSpec) -> Iterator[FailedCheck]:
    holders: dict[str, str] = {}
    for field in fields:
        column = column_of(field, table)
        name = column.column_name if column else field.column or field.field
        names = {"field": field.field, "column": name, "table": table.table_name}
        if column is None:
            cause = _("The field %(field)s needs the column %(column)s, which %(table)s lacks.") % names
            yield FailedCheck("FORM_FIELD_NO_COLUMN", field.field, cause, suggestion(name, table.by_name))
        elif (other := holders.setdefault(name, field.field)) != field.field:
            cause = _("The fields %(other)s and %(field)s share the column %(column)s.")
            fix = _("Remove one, or give it another column.")
            yield FailedCheck("FORM_COLUMN_SHARED", field.field, cause % {**names, "other": other}, fix)


def fit(fields: Iterable[FormField], table: TableSpec) -> Iterator[FailedCheck]:
    for field in fields:
        column, widget = column_of(field, table), WIDGETS.get(field.widget)
        if column is None or widget is None:
            continue
        names = {"field": field.field, "widget": field.widget, "type": column.type_text}
        if column.column_type not in widget.column_types:
            cause = _("The field %(field)s is a %(widget)s, which doesn't fit its %(type)s column.") % names
            fix = _("Use one of %(widgets)s, or a column of the type %(types)s.") % {
                "widgets": listing(
                    n for n, each in WIDGETS.items() if column.column_type in each.column_types
                ),
                "types": _(" or ").join(widget.column_types),
            }
            yield FailedCheck("FORM_WIDGET_MISFIT", field.field, cause, fix)
            continue
        for option in field.options:
            try:
                values.clean(column, option.value)
            except ValueError as error:
                cause = _("The value of the option %(label)s of %(field)s doesn't fit its %(type)s column.")
                yield FailedCheck(
                    "FORM_OPTIONS_INVALID", field.field, cause % {**names, "label": option.label}, str(error)
                )


def coverage(fields: Iterable[FormField], table: TableSpec) -> Iterator[FailedCheck]:
    covered = {column.column_name for field in fields if (column := column_of(field, table))}
    for name, column in table.by_name.items():
        if name not in covered and not column.nullable and column.default_value is None:
            cause = _("The form can never add a row: %(table)s requires %(column)s, which has no field.")
            fix = _("Add a field for it, or give the column a default.")
            yield FailedCheck(
                "FORM_COLUMN_UNCOVERED", name, cause % {"table": table.table_name, "column": name}, fix
            )


def menu_named(tenant_id: int, name: str) -> Menu | None:
    """Return the menu of this name in any letter case, preferring the exact spelling."""
    alike = [each for each in Menu.rows.of(tenant_id) if each.name.casefold() == name.casefold()]
    return min(alike, key=lambda each: (each.name != name, each.pk), default=None)


def menu(tenant_id: int, name: str | None) -> Iterator[FailedCheck]:
    if name and menu_named(tenant_id, name) is None:
        known = list(Menu.rows.of(tenant_id).values_list("name", flat=True))
        fix = suggestion(name, known) if known else _("Add it under Menus in the admin, or name no menu.")
        yield FailedCheck("FORM_MENU_NOT_FOUND", "parentMenuName", _("There is no menu %s.") % name, fix)


def roles(tenant_id: int, ids: Iterable[int]) -> Iterator[FailedCheck]:
    known = dict(Role.rows.of(tenant_id).values_list("pk", "name"))
    choices = _("Choose from: %(names)s.") % {"names": listing(f"{pk} ({known[pk]})" for pk in known)}
    fix = choices if known else _("Add one under Roles in the admin, or name no role.")
    for pk in sorted(set(ids) - known.keys()):
        yield FailedCheck("FORM_ROLE_NOT_FOUND", "roleIds", _("There is no role with the id %d.") % pk, fix)
