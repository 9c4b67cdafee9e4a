"""Finds a tenant's forms, including those that a dry run has noted."""

from copy import copy

from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError, suggestion
from agent_platform.resources import KINDS
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records.forms.specs import CODE
from tools.records.models import Form

IdOrCode = int | str
"""A form's id, or its code in any letter case."""


def find_or_none(rehearsal: Rehearsal, reference: IdOrCode) -> Form | None:
    """Return a form with its table, read in one query, or None."""
    if isinstance(reference, int):
        form = next((each for each in _noted(rehearsal) if each.pk == reference), None)
        form = form or _stored(rehearsal, pk=reference)
    elif key := key_of(reference):
        form = rehearsal.made.get(("form", key)) or _stored(rehearsal, key=key)
    else:
        return None
    if form and (table := rehearsal.made.get(("table", form.table.name))):
        form = copy(form)
        form.table = table
    return form


def find(rehearsal: Rehearsal, reference: IdOrCode) -> Form:
    if form := find_or_none(rehearsal, reference):
        return form
    if isinstance(reference, int):
        message = _("There is no form with the id %(id)d.") % {"id": reference}
    else:
        codes = {form.code for form in (*KINDS["forms"].known_to(rehearsal.identity), *_noted(rehearsal))}
        none_made = not codes and rehearsal.identity.can("agent:form:query")
        fix = _("None has been made yet.") if none_made else suggestion(reference, codes)
        message = _("There is no form %(code)s. %(fix)s") % {
            "code": surrogates.escape(reference[:100]),
            "fix": fix,
        }
    raise PlatformError("FORM_NOT_FOUND", message, status=404)


def hold(identity: Identity, reference: IdOrCode) -> Form:
    """Lock a form until this transaction ends, and return it."""
    rehearsal = Rehearsal(identity)
    pk = find(rehearsal, reference).pk
    # Apart from the look-up, whose join would lock the table's entry too, and so stop row writes.
    list(Form.rows.of(rehearsal.tenant_id).select_for_update().filter(pk=pk).values_list("pk"))
    return find(rehearsal, pk)


def key_of(code: object) -> str | None:
    """Return the key under which a form with this code is kept, if it can be a code at all."""
    return key if isinstance(code, str) and CODE.fullmatch(key := code.strip().lower()) else None


def stored(tenant_id: int, **wanted: IdOrCode) -> Form | None:
    """Return the form with this `key` or `pk` as the database has it, with its table."""
    return next(iter(Form.rows.of(tenant_id).select_related("table").filter(**wanted)), None)


def note(rehearsal: Rehearsal, form: Form) -> Form:
    """Let a dry run's later steps see this form."""
    rehearsal.made["form", form.key] = form
    return form


def _stored(rehearsal: Rehearsal, **wanted: IdOrCode) -> Form | None:
    return rehearsal.read(("form", *wanted.items()), lambda: stored(rehearsal.tenant_id, **wanted))


def _noted(rehearsal: Rehearsal) -> list[Form]:
    return [form for (kind, _key), form in rehearsal.made.items() if kind == "form"]
