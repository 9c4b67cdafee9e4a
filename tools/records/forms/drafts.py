"""Creates, changes and deletes forms' drafts. Members see no change until the next publish."""

from collections.abc import Sequence
from copy import copy
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agent_platform.errors import PlatformError, listing, suggestion
from agent_platform.resources import protection
from agent_platform.tenancy import grants
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import problems
from tools.changes import Conflict, Rehearsal
from tools.records.forms import access, checks, lookup, specs
from tools.records.forms.lookup import IdOrCode
from tools.records.forms.specs import Design, FormField, NewForm, Patch
from tools.records.models import Form, Table
from tools.records.tables import lookup as tables

QUERY, CREATE, UPDATE, DELETE = (f"agent:form:{verb}" for verb in ("query", "create", "update", "delete"))


def save(identity: Identity, new: NewForm) -> Form:
    rehearsal = Rehearsal(identity)
    wanted = _checked(rehearsal, new)
    columns = {name: getattr(wanted, name) for name in ("tenant_id", "code", "table", "name", "draft")}
    form, created = Form.rows.of(identity.tenant_id).get_or_create(key=wanted.key, defaults=columns)
    return form if created else _identical(rehearsal, form, wanted)


def rehearse_save(rehearsal: Rehearsal, new: NewForm) -> Form:
    wanted = _checked(rehearsal, new)
    if form := lookup.find_or_none(rehearsal, new.code):
        return _identical(rehearsal, form, wanted)
    wanted.pk = rehearsal.new_id()
    return lookup.note(rehearsal, wanted)


def _checked(rehearsal: Rehearsal, new: NewForm) -> Form:
    rehearsal.identity.require(CREATE)
    table = tables.find(rehearsal, new.main_table)
    return Form(
        tenant_id=rehearsal.tenant_id,
        code=new.code,
        key=new.code.lower(),
        table=table,
        name=new.name,
        draft=_checked_text(new.fields, table),
    )


def _checked_text(fields: Sequence[FormField], table: Table) -> str:
    """Check the fields against the table, and return them as the JSON text that a form stores.

    Each field names its column there, so a column that is added later cannot take it over.
    """
    checks.refuse(checks.design(fields, table.spec))
    return specs.text_of(
        field.model_copy(update={"column": column.column_name})
        for field in fields
        if (column := checks.column_of(field, table.spec))
    )


def _identical(rehearsal: Rehearsal, form: Form, wanted: Form) -> Form:
    parts = {"code": "code", "name": "name", "mainTable": "table_id", "fields": "draft"}
    if differences := [part for part, name in parts.items() if getattr(form, name) != getattr(wanted, name)]:
        message = _(
            "The form %(code)s already exists, and differs in: %(parts)s. Choose another code, or change it "
            "with form_update."
        ) % {"code": form.code, "parts": listing(differences)}
    else:
        message = _("The form %(code)s already exists just like this, and is kept.") % {"code": form.code}
    rehearsal.conflict = Conflict("FORM_CODE_TAKEN", message)
    if differences:
        raise PlatformError(*rehearsal.conflict, status=409)
    return form


@transaction.atomic
def update(identity: Identity, reference: IdOrCode, patch: Patch) -> Form:
    identity.require(UPDATE)
    form = lookup.hold(identity, reference)
    form = _redesigned(form, patched(form, patch))
    form.save()
    return form


def rehearse_update(rehearsal: Rehearsal, reference: IdOrCode, patch: Patch) -> Form:
    rehearsal.identity.require(UPDATE)
    form = lookup.find(rehearsal, reference)
    return lookup.note(rehearsal, _redesigned(form, patched(form, patch)))


@transaction.atomic
def replace(identity: Identity, reference: IdOrCode, design: Design, revision: int) -> Form:
    """Replace a form's draft, unless it has changed since `revision`, which the editor started from."""
    identity.require(UPDATE)
    form = lookup.hold(identity, reference)
    check_revision(form, revision)
    form = _redesigned(form, design)
    form.save()
    return form


def check_revision(form: Form, seen: int) -> None:
    if form.revision != seen:
        message = _("The form %(code)s was changed since you opened it. Open it again, to see how.")
        raise PlatformError("FORM_REVISION_STALE", message % {"code": form.code}, status=409)


def _redesigned(form: Form, design: Design) -> Form:
    changed = copy(form)
    changed.name, changed.draft = design.name, _checked_text(design.fields, form.table)
    if (changed.name, changed.draft) != (form.name, form.draft):
        changed.revision += 1
    return changed


def can_add_field(changes: dict[str, Any]) -> bool:
    """Tell whether a field's patch gives all that a new field needs."""
    return {"widget", "title"} <= changes.keys()


def patched(form: Form, patch: Patch) -> Design:
    fields: dict[str, Any] = {field.field: field.model_dump() for field in specs.parse(form.draft)}
    for each in patch.form_fields:
        known, changes = each.field in fields, each.changes()
        if not known and not can_add_field(changes):
            message = _("The form %(code)s has no field %(field)s. %(fix)s")
            fix = suggestion(each.field, fields)
            if not each.remove:
                fix += " " + _("To add it, give its widget and title.")
            raise PlatformError(
                "FORM_FIELD_NOT_FOUND", message % {"code": form.code, "field": each.field, "fix": fix}
            )
        if each.remove:
            del fields[each.field]
        else:
            fields[each.field] = fields.get(each.field, {"field": each.field}) | changes
    try:
        return Design.model_validate({"name": patch.name or form.name, "fields": list(fields.values())})
    except ValidationError as error:
        message = _("The patch would leave %(code)s invalid. %(causes)s")
        causes = " ".join(map(str, problems(error)))
        raise PlatformError("FORM_PATCH_INVALID", message % {"code": form.code, "causes": causes}) from None


@transaction.atomic
def delete(identity: Identity, reference: IdOrCode) -> None:
    """Delete a form and revoke its permissions. Its rows stay in their table."""
    identity.require(DELETE)
    form = lookup.hold(identity, reference)
    protection.check_deletable(identity, [form])
    # Or they would open whichever form takes this code next.
    grants.revoke(identity.tenant_id, access.permissions(form.code))
    form.delete()
