"""Gives the admin pages of every kind of resource its "Used by" list, and the refusals of `protection`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.admin.utils import unquote
from django.db import models, transaction
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.pages import identity_of
from agent_platform.resources import protection
from agent_platform.resources.kinds import kind_of
from agent_platform.resources.used_by import UsedBy, used_by
from agent_platform.tenancy.admin_lists import ListAdmin


class UsedByAdmin(ListAdmin):
    """Hooks in around `save_model` and `delete_model`, so that subclasses are free to replace those."""

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        context["used_by"] = _users(request, [context["original"]])
        return super().render_change_form(request, context, *args, **kwargs)

    # Editing

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        row = super().save_form(request, form, change)
        if change and kind_of(self.model):
            # Listed now, because a model that is switched off is no longer the default.
            affected = _users(request, [row]) if self.takes_away(form) else None
            vars(form)["pending"] = protection.Edit.of(identity_of(request), row), affected
        return row

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        edit, affected = vars(form).get("pending", (None, None))
        if edit:
            edit.check()
        super().save_related(request, form, formsets, change)
        warn_of(request, affected)

    def takes_away(self, form: Any) -> bool:
        """Return whether this is an edit that is never refused, although it may stop the dependants."""
        switches = kind.switches if (kind := kind_of(self.model)) else ()
        return any(form.initial.get(name) and not getattr(form.instance, name) for name in switches)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        identity, deleted = identity_of(request), formset.deleted_forms
        protection.check_deletable(
            identity, _resources(each.instance for each in deleted if each.instance.pk)
        )
        with ExitStack() as edits:
            for each in formset.initial_forms if kind_of(formset.model) else ():
                if each not in deleted:
                    edits.enter_context(protection.saving(identity, each.instance))
            super().save_formset(request, form, formset, change)

    # Deleting

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        delete = partial(super().delete_view, request, object_id, extra_context)
        if not (_reaches_resources(self.model) and self.has_delete_permission(request)):
            return delete()
        return self._unless_in_use(request, [self.get_object(request, unquote(object_id))], delete)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        if "delete_selected" in actions and _reaches_resources(self.model):
            delete, *labels = actions["delete_selected"]

            def guarded(pages: Any, request: HttpRequest, rows: models.QuerySet[Any]) -> Any:
                return self._unless_in_use(request, list(rows), partial(delete, pages, request, rows))

            actions["delete_selected"] = guarded, *labels
        return actions

    def _unless_in_use(self, request: HttpRequest, rows: list[Any], delete: Callable[[], Any]) -> Any:
        """Run Django's page that asks and then deletes, or show in its place what needs these rows."""
        if not all(self.has_delete_permission(request, row) for row in rows):
            return delete()
        resources = _resources(rows)
        # Django takes any POST to a row's own page for a yes.
        confirmed = bool(request.POST.get("post") or (request.POST and "action" not in request.POST))
        try:
            with transaction.atomic() if confirmed else nullcontext():
                protection.check_deletable(identity_of(request), resources)
                if not confirmed:
                    warn_of(request, _users(request, resources))
                return delete()
        except protection.InUseError as error:
            changelist = f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist"
            context = {
                **self.admin_site.each_context(request),
                "opts": self.opts,
                "title": _("In use"),
                "refusal": error,
                "back": reverse(changelist if self.has_view_permission(request) else "admin:index"),
            }
            status = error.status if confirmed else 200
            return TemplateResponse(request, "admin/resources/in_use.html", context, status=status)


def warn_of(request: HttpRequest, affected: UsedBy | None) -> None:
    """Tell the user what a change that is not refused may stop."""
    if affected:
        messages.warning(request, _("This may affect: %(names)s.") % {"names": affected})


def _users(request: HttpRequest, rows: list[Any]) -> UsedBy | None:
    """List what uses the rows of the first one's kind, if they are resources of the user's own tenant."""
    identity, kind = identity_of(request), kind_of(type(rows[0])) if rows else None
    if not (identity and kind and rows[0].tenant_id == identity.tenant_id):
        return None
    return used_by(identity, kind.name, *(row.pk for row in rows if isinstance(row, kind.model)))


def _resources(rows: Iterable[Any]) -> list[Any]:
    """Return the resources among these rows, and among those that would be deleted with them."""
    found = list(rows)
    for row in found:
        for field in _cascades(type(row)):
            if _reaches_resources(field.model):
                children = field.model.rows.of(row.tenant_id).filter(**{field.name: row})
                found += [child for child in children if child not in found]
    return [row for row in found if kind_of(type(row))]


def _reaches_resources(model: Any, seen: frozenset[Any] = frozenset()) -> bool:
    """Return whether deleting a row of this model can delete a resource."""
    children = {field.model for field in _cascades(model)} - seen
    return bool(kind_of(model)) or any(_reaches_resources(child, seen | {model}) for child in children)


def _cascades(model: Any) -> Iterator[Any]:
    """Yield the foreign keys whose rows are deleted with a row of this model."""
    relations = model._meta.get_fields(include_hidden=True)
    return (each.field for each in relations if getattr(each, "on_delete", None) is models.CASCADE)
