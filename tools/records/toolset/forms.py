"""Tools that design and publish forms."""

from contextlib import suppress
from typing import Annotated, Any, Self

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field, model_validator

from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.validation import StrictModel
from tools.changes import Change, Late, NotProbed, Phrase, Rehearsal, Unknown
from tools.records import bindings
from tools.records.forms import access, drafts, forecasts, grantable, lookup, publishing, specs
from tools.records.forms.details import FormCreateDetail, FormPublishDetail, FormUpdateDetail
from tools.records.models import Form
from tools.registry import Call, Risk, tool

RowId = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class OneForm(StrictModel):
    id: Annotated[
        Late[RowId] | None,
        Hint("Form ID", "In place of the form's code.", names="forms", action="change", advanced=True),
    ] = None
    code: Annotated[specs.Title | None, Hint("Form", "Its code.", names="forms", action="change")] = None
    """Give id or code."""

    @model_validator(mode="after")
    def _named(self) -> Self:
        if self.id is None and self.code is None:
            raise ValueError(_("Give the form's id or its code."))
        return self

    def reference(self, rehearsal: Rehearsal) -> lookup.IdOrCode:
        if isinstance(self.id, Unknown):
            raise NotProbed(_("%(value)s is not known until the run.") % {"value": self.id})
        if self.id is None:
            return str(self.code)
        if self.code is not None and lookup.find(rehearsal, self.code).pk != self.id:
            raise PlatformError("FORM_AMBIGUOUS", _("The id and the code name different forms. Give one."))
        return self.id

    def shown(self, rehearsal: Rehearsal, permission: str) -> tuple[str, Form | None]:
        """Return what a preview calls the form, and the form itself if the asker has the permission."""
        with suppress(PlatformError, NotProbed):
            rehearsal.identity.require(permission)
            form = lookup.find(rehearsal, self.reference(rehearsal))
            return form.code, form
        return self.code or str(self.id), None


class FormUpdate(OneForm):
    patch: Annotated[specs.Patch, Hint("Changes", "What is left out stays as it is.")]


class FormPublication(OneForm):
    parent_menu_name: Annotated[specs.Text | None, Hint("Menu", names="menus", checked_by="V27")] = None
    """A menu that exists. If left out, the form stays where it is: at first, under Forms."""
    role_ids: Annotated[list[Annotated[RowId, Hint(names="roles", checked_by="V27")]], Hint("Role IDs")] = (
        Field(default=[], max_length=200)
    )
    """The roles that get the form's permissions, as the publisher does. Nobody loses any."""


class Saved(StrictModel):
    id: int
    code: str


class Published(Saved):
    url: str
    permissions: list[str]


def _saved(form: Form) -> Saved:
    return Saved(id=form.pk, code=form.code)


def _describe_save(rehearsal: Rehearsal, args: specs.NewForm) -> Change:
    summary = gettext_noop("Create the form %(form)s over the table %(table)s")
    detail = FormCreateDetail(**args.model_dump(exclude={"code"}, exclude_defaults=True))
    return Change(Phrase(summary, {"form": args.code, "table": args.main_table}), args.code, detail)


@tool(
    title="Create a form",
    risk=Risk.LOW,
    effect=Effect.DATABASE,
    permissions=[drafts.CREATE],
    detail=FormCreateDetail,
    trusted_result=True,
    describe=_describe_save,
    rehearse=lambda rehearsal, args: _saved(drafts.rehearse_save(rehearsal, args)),
    foresee=forecasts.save,
    bindings=bindings.of_form,
    settles=bindings.settled_by_new_forms,
)
def form_save_draft(call: Call, args: specs.NewForm) -> Saved:
    """Creates a form over a table, as a draft. An identical repeat gives the same id."""
    form = drafts.save(call.identity, args)
    call.rebind(bindings.draft(form))
    return _saved(form)


def _describe_update(rehearsal: Rehearsal, args: FormUpdate) -> Change:
    code, form = args.shown(rehearsal, drafts.UPDATE)
    summary = Phrase(gettext_noop("Change the draft of the form %(form)s"), {"form": code})
    detail = FormUpdateDetail(patch=args.patch.model_dump(exclude_unset=True))
    if form is None:
        return Change(summary, code, detail)
    before = _parts(form.name, specs.parse(form.draft))
    try:
        design = drafts.patched(form, args.patch)
    except PlatformError:
        return Change(summary, code, detail)
    after = _parts(design.name, design.fields)
    changed = [part for part in before | after if before.get(part) != after.get(part)]
    return Change(
        summary,
        code,
        detail,
        before={part: before.get(part) for part in changed},
        after={part: after.get(part) for part in changed},
    )


def _parts(name: str, fields: Any) -> dict[str, Any]:
    return {"name": name} | {
        f"fields.{each.field}": each.model_dump(exclude_defaults=True) for each in fields
    }


def _rehearse_update(rehearsal: Rehearsal, args: FormUpdate) -> Saved:
    return _saved(drafts.rehearse_update(rehearsal, args.reference(rehearsal), args.patch))


@tool(
    title="Change a form",
    risk=Risk.MEDIUM,
    effect=Effect.DATABASE,
    permissions=[drafts.UPDATE],
    detail=FormUpdateDetail,
    trusted_result=True,
    describe=_describe_update,
    rehearse=_rehearse_update,
    foresee=forecasts.update,
    bindings=bindings.of_form,
)
def form_update(call: Call, args: FormUpdate) -> Saved:
    """Changes a form's draft, merging its fields one by one. It takes effect at the next publish."""
    now = Rehearsal(call.identity)
    with transaction.atomic(savepoint=False):
        form = lookup.hold(call.identity, args.reference(now))
        call.verify(bindings.draft(form))
        call.change = _describe_update(now, args)
        form = drafts.update(call.identity, form.pk, args.patch)
    call.rebind(bindings.draft(form))
    return _saved(form)


def _published(outcome: publishing.PublishResult) -> Published:
    form, permissions = outcome
    return Published(id=form.pk, code=form.code, url=f"/forms/{form.code}", permissions=permissions)


def _describe_publish(rehearsal: Rehearsal, args: FormPublication) -> Change:
    code, form = args.shown(rehearsal, publishing.PERMISSION)
    names = access.permissions(code)
    if form:
        with suppress(PlatformError):  # The dry run says why it would be refused.
            names = grantable.permissions(rehearsal, form)
    grants = publishing.grants(rehearsal.identity, names, args.role_ids)
    detail = FormPublishDetail(menu=args.parent_menu_name, role_ids=args.role_ids, grants=grants)
    summary = Phrase(gettext_noop("Publish the form %(form)s"), {"form": code})
    if form is None:
        return Change(summary, code, detail)
    detail.name, detail.main_table = form.name, form.table.name
    detail.fields = [field.model_dump(exclude_defaults=True) for field in specs.parse(form.draft)]
    detail.opens_rows_of = opened = publishing.opened_forms(form)
    if args.parent_menu_name is None and form.menu:
        detail.menu = form.menu.name
    if opened and grants:
        summary = Phrase(
            gettext_noop("Publish the form %(form)s, and give %(holders)s the existing rows of %(forms)s"),
            {"form": code, "holders": ", ".join(each.name for each in grants), "forms": ", ".join(opened)},
        )
    return Change(summary, code, detail)


def _rehearse_publish(rehearsal: Rehearsal, args: FormPublication) -> Published:
    reference = args.reference(rehearsal)
    return _published(publishing.rehearse(rehearsal, reference, args.parent_menu_name, args.role_ids))


@tool(
    title="Publish a form",
    risk=Risk.HIGH,
    effect=Effect.DATABASE,
    permissions=[publishing.PERMISSION],
    detail=FormPublishDetail,
    trusted_result=True,
    grants_permissions=True,
    describe=_describe_publish,
    rehearse=_rehearse_publish,
    foresee=forecasts.publish,
    bindings=bindings.of_form,
)
def form_publish_bundle(call: Call, args: FormPublication) -> Published:
    """Publishes a form's draft under a menu, and grants its permissions to the publisher and the roles."""
    now = Rehearsal(call.identity)
    with transaction.atomic(savepoint=False):
        before = lookup.hold(call.identity, args.reference(now))
        call.verify(*bindings.of_publication(before))
        # Afterwards, nobody would lack what this grants.
        call.change = _describe_publish(now, args)
        outcome = publishing.publish(call.identity, before.pk, args.parent_menu_name, args.role_ids)
    call.rebind(*bindings.after_publication(before, outcome.form))
    return _published(outcome)
