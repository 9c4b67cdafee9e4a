"""Explains a form in words: what its fields accept, and what keeps it from working."""

from collections.abc import Iterator

from django.db import connections
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.diagnosis import Fault
from tools.records.forms import access, checks, drafts, lookup, specs
from tools.records.forms.specs import FormField
from tools.records.forms.widgets import WIDGETS
from tools.records.models import Form
from tools.records.tables import physical, values
from tools.records.tables.specs import Column, TableSpec


def is_required(field: FormField, column: Column) -> bool:
    return field.required or (not column.nullable and column.default_value is None)


def rules(field: FormField, table: TableSpec) -> Iterator[str]:
    column = table.by_name[field.column]
    yield _("It is required.") if is_required(field, column) else _("It may be left out.")
    yield str(WIDGETS[field.widget].description)
    if field.options:
        yield _("Its options are: %(values)s.") % {
            "values": ", ".join(f"{values.quoted(each.value)} ({each.label})" for each in field.options)
        }
    yield _("It must fit the column %(name)s, of the type %(type)s.") % {
        "name": column.column_name,
        "type": column.type_text,
    }
    if column.default_value is not None:
        yield _("A new row without it gets %(value)s.") % {"value": values.quoted(column.default_value)}
    for index in table.indexes:
        if index.unique and field.column in index.column_names:
            yield _("No two rows may have the same %(names)s.") % {
                "names": _(" and ").join(index.column_names)
            }
    if field.searchable:
        yield _("A search looks in it.")


def diagnose(identity: Identity, code: str) -> Iterator[Fault]:
    identity.require(drafts.QUERY)
    try:
        form = lookup.find(Rehearsal(identity), code)
    except PlatformError as error:
        yield Fault(cause=error.message, fix=_("Check the code, or create the form with form_save_draft."))
    else:
        yield from faults(identity, form)


def faults(identity: Identity, form: Form) -> Iterator[Fault]:
    publish = _("Publish it, in the admin or with form_publish_bundle.")
    if not form.published:
        yield Fault(cause=_("The form is a draft, so it has no page and takes no rows."), fix=publish)
    elif form.has_unpublished_changes:
        yield Fault(cause=_("The draft has changes that members don't see yet."), fix=publish)
    for check in dict.fromkeys(
        check
        for text in filter(None, [form.published, form.draft])
        for check in checks.design(specs.parse(text), form.table.spec)
    ):
        yield Fault(cause=check.cause, fix=check.fix)
    if not physical.exists(connections["default"], form.tenant_id, form.table.name):
        cause = _("The SQL table of %(table)s is missing from the database.") % {"table": form.table.name}
        yield Fault(cause=cause, fix=_("Restore it from a backup."))
    if form.published:
        yield from _access_faults(identity, form)


def _access_faults(identity: Identity, form: Form) -> Iterator[Fault]:
    fix = _("Publish it to a role, or grant its permissions under Members or Roles in the admin.")
    if lacking := [name for name in access.permissions(form.code) if not identity.can(name)]:
        cause = _("%(user)s lacks %(names)s.") % {"user": identity.username, "names": listing(lacking)}
        yield Fault(cause=cause, fix=fix)
    if not access.members(form.tenant_id, form.code):
        yield Fault(cause=_("Only administrators may use it: nobody else has its permissions."), fix=fix)
