"""The buttons on a definition's admin page: publish, run, disable, roll back and so on."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.enums import ActionVariant

from agent_platform.tenancy.identity import Identity
from manifest.schemas import Manifest
from workflows.admin.base import WorkflowAdmin, manifest_of, posted
from workflows.admin.forms import RunForm
from workflows.definitions import operations as definitions
from workflows.definitions import validator
from workflows.dsl.reader import read
from workflows.executions import operations as executions
from workflows.interpreter.entries import ENDED
from workflows.models import Definition, Execution, Step

Status = Definition.Status


class DefinitionActions(WorkflowAdmin):
    actions_detail = [
        "design",
        "run",
        "publish",
        {"title": _("More"), "items": ["set_primary", "disable", "rollback", "force_delete"]},
    ]

    def has_publish_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "publish")

    def offered_actions(self, request: HttpRequest, row: Definition) -> set[str]:
        if row.status == Status.DRAFT:
            return {"design", "publish"}
        if row.status == Status.DISABLED:
            return {"design", "publish", "rollback", "force_delete"}
        return {"design", "run", "disable", "rollback", "force_delete"} | (
            set() if row.primary_flag else {"set_primary"}
        )

    def findings_and_manifest(self, request: HttpRequest, definition: Definition) -> dict[str, Any]:
        """Return a definition's findings and manifest, as template context."""
        report = definitions.verdict(self.identity(request), definition)
        # Published with a trigger, it keeps the sub-workflows that it had then.
        pinned = definition.status == Status.PUBLISHED and definition.trigger_type
        return {
            "findings": report.rows(),
            "manifest": self._to_run(request, definition) if pinned else manifest_of(lambda: report.preview),
        }

    def _to_run(self, request: HttpRequest, definition: Definition) -> Manifest:
        return manifest_of(lambda: validator.preview_saved(self.identity(request), definition))

    @action(description=_("Open in designer"), permissions=["view"], icon="account_tree")
    def design(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return redirect("designer", self.get_object(request, object_id).pk)

    @action(description=_("Publish"), permissions=["publish"], icon="publish", variant=ActionVariant.PRIMARY)
    def publish(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition = self.get_object(request, object_id)

        def publish(values: dict[str, Any]) -> Definition:
            as_shown = partial(definitions.publish, plan_hash=values["plan_hash"])
            return self._switch(request, as_shown, definition, gettext("Published."))

        return self.confirmation_page(
            request,
            definition,
            publish,
            template="publish",
            title=gettext("Publish %(name)s") % {"name": definition},
            text=gettext("This publishes the text as last saved. It can then be run, and no longer edited."),
            button=gettext("Publish"),
            page_context=lambda: self.findings_and_manifest(request, self.get_object(request, object_id)),
        )

    @action(description=_("Set primary"), permissions=["publish"], icon="star", url_path="set-primary")
    def set_primary(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition, done = self.get_object(request, object_id), gettext("Made primary.")
        return self.confirmation_page(
            request,
            definition,
            lambda _values: self._switch(request, definitions.set_primary, definition, done),
            title=gettext("Make %(name)s primary") % {"name": definition},
            text=gettext("New runs take this version, whatever higher ones are published."),
            button=gettext("Set primary"),
        )

    @action(description=_("Disable"), permissions=["publish"], icon="block")
    def disable(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition = self.get_object(request, object_id)
        return self.confirmation_page(
            request,
            definition,
            lambda _values: self._switch(request, definitions.disable, definition, gettext("Disabled.")),
            title=gettext("Disable %(name)s") % {"name": definition},
            text=gettext(
                "Its waiting runs are held until it is published again. "
                "New runs take the next published version, if there is one."
            ),
            button=gettext("Disable"),
        )

    def _switch(
        self, request: HttpRequest, change: Callable[[Identity, int], Definition], row: Definition, done: str
    ) -> Definition:
        changed = change(self.identity(request), row.pk)
        self.log_change(request, changed, done)
        if effective := definitions.effective(row.tenant_id, row.code):
            outcome = gettext("%(name)s is effective now.") % {"name": effective}
        else:
            outcome = gettext("No version of %(code)s is effective now.") % {"code": row.code}
        messages.success(request, f"{done} {outcome}")
        return changed

    @action(description=_("Roll back"), permissions=["publish"], icon="history")
    def rollback(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition = self.get_object(request, object_id)

        def copy(_values: Any) -> Definition:
            draft = definitions.rollback(self.identity(request), definition.pk)
            done = gettext("%(new)s is a copy of %(old)s.") % {"new": draft, "old": definition}
            self.log_addition(request, draft, done)
            messages.success(request, done)
            return draft

        return self.confirmation_page(
            request,
            definition,
            copy,
            title=gettext("Roll back to %(name)s") % {"name": definition},
            text=gettext("It is copied into a new draft. What runs stays the same until you publish that."),
            button=gettext("Copy into a draft"),
        )

    @action(
        description=_("Force-delete"),
        permissions=["delete"],
        icon="delete_forever",
        url_path="force-delete",
        variant=ActionVariant.DANGER,
    )
    def force_delete(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition = self.get_object(request, object_id)

        def remove(_values: Any) -> None:
            definitions.force_delete(self.identity(request), definition.pk)
            self.log_deletions(request, [definition])
            messages.success(request, gettext("%(name)s and its runs are deleted.") % {"name": definition})

        runs = definition.executions
        return self.confirmation_page(
            request,
            definition,
            remove,
            title=gettext("Force-delete %(name)s") % {"name": definition},
            text=gettext(
                "This version goes for good, with its %(runs)d execution(s), their waits and their "
                "%(steps)d journal entries. Those still open (%(open)d) are cancelled first. "
                "What they wrote is not undone. Other versions stay."
            )
            % {
                "runs": runs.count(),
                "open": runs.exclude(status__in=[status.value for status in ENDED]).count(),
                "steps": Step.rows.of(definition.tenant_id).filter(execution__definition=definition).count(),
            },
            button=gettext("Delete for good"),
            variant="danger",
        )

    @action(description=_("Run"), permissions=["run"], icon="play_arrow", variant=ActionVariant.PRIMARY)
    def run(self, request: HttpRequest, object_id: str) -> HttpResponse:
        definition = self.get_object(request, object_id)
        graph = read(definition.dsl)[0]
        variables = graph.variables.values()

        def start(values: dict[str, Any]) -> Execution:
            return executions.run(
                self.identity(request),
                definition.code,
                values["input"],
                version=definition.version,
                plan_hash=values["plan_hash"],
            )

        payload: dict[str, Any] = {name: {} for name in graph.trigger.supplies()} if graph.trigger else {}
        defaults = payload | {variable.key: variable.default for variable in variables}
        return self.confirmation_page(
            request,
            definition,
            start,
            form=RunForm(posted(request), initial={"input": defaults}),
            template="run",
            title=gettext("Run %(name)s") % {"name": definition},
            text=gettext("It runs in your name, and its writes are real."),
            button=gettext("Run"),
            variables=variables,
            page_context=lambda: {"manifest": self._to_run(request, definition)},
        )
