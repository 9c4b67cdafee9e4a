"""The base classes of the admin's pages for workflows, and the helpers that those pages share."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admin_base import TenantAdmin, identity_of
from manifest import build
from manifest.schemas import Manifest, Workflow
from workflows.admin.display import page_of
from workflows.analysis import plans
from workflows.analysis.preview import Preview
from workflows.definitions import validator

NO_PLAN = "none"
"""A hash that matches no plan, so a page that could not show a plan cannot confirm one."""
FILTERED = {"status", "kind", "workflow_code", "headless", "begin_time", "definition", "execution"}
"""The columns by which the lists of runs and waits may be filtered."""


class WorkflowAdmin(TenantAdmin):
    area = "agent:workflow"
    # Not `run`: workflows are started from a members' page.
    verbs_with_pages = (*TenantAdmin.verbs_with_pages, "cancel")

    class Media:
        css = {"all": ["workflows/admin.css"]}

    def has_run_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "run")

    def offered_actions(self, request: HttpRequest, row: Any) -> set[str]:
        """Return the actions that suit the row's state. This only hides buttons: each action checks."""
        return set()

    def get_actions_detail(self, request: HttpRequest, object_id: Any) -> list[Any]:
        allowed = super().get_actions_detail(request, object_id)
        offered = self.offered_actions(request, self.get_object(request, object_id)) if allowed else set()
        return [action for action in allowed if action.method.original_function_name in offered]

    def confirmation_page(
        self,
        request: HttpRequest,
        row: Any,
        act: Callable[[Any], Any],
        *,
        form: forms.Form | None = None,
        template: str = "action",
        page_context: Callable[[], dict[str, Any]] = dict,
        **context: Any,
    ) -> HttpResponse:
        """Render a confirmation page, and on POST call `act` with the form's values.

        `act` returns the row to show next. A refusal stays on the page, with what was typed.
        `page_context` returns context that is computed only when the page is rendered.
        If that has a `manifest`, the page sends its hash back, and `act` gets it as `plan_hash`.
        """
        form, status = form or forms.Form(posted(request)), 200
        seen = request.POST.get("plan_hash")
        if form.is_valid():
            try:
                return self._show(request, act({**form.cleaned_data, "plan_hash": seen}))
            except PlatformError as error:
                form.add_error(None, error.message)
                status = error.status
        context |= page_context()
        # Whatever the refusal was for, the next press confirms the manifest below, so a new one is announced.
        if seen and "manifest" in context and context["manifest"].plan_hash != seen:
            changed = plans.changed()
            if changed.message not in form.non_field_errors():
                form.add_error(None, changed.message)
            status = changed.status
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "original": row,
            "form": form,
            "back": page_of(row),
            **context,
        }
        return TemplateResponse(request, f"admin/workflows/{template}.html", context, status=status)

    def _show(self, request: HttpRequest, row: Any) -> HttpResponse:
        if not self.admin_site.get_model_admin(type(row) if row else self.model).has_view_permission(request):
            return HttpResponseRedirect(reverse("admin:index"))
        changelist = reverse(f"admin:workflows_{self.opts.model_name}_changelist")
        return HttpResponseRedirect(page_of(row) if row else changelist)


class RecordAdmin(WorkflowAdmin):
    """The base of the read-only pages of executions, steps and waits. `visibility` decides who sees what."""

    read_only = True
    actions_detail_hide_default = True
    ordering = ["-pk"]
    list_per_page = 20
    show_full_result_count = False

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return identity_of(request) is not None

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Allow only the columns in FILTERED. A filter on any other could reveal a hidden value."""
        return lookup.partition("__")[0] in FILTERED and super().lookup_allowed(lookup, value, request)


def manifest_of(get_preview: Callable[[], Preview]) -> Manifest:
    """Return the preview's manifest or, if there is no plan, a degraded manifest that says why."""
    try:
        preview = get_preview()
    except PlatformError as error:
        return build.degraded(Workflow(), error.message, NO_PLAN)
    # A manifest whose analysis failed has no hash, but its plan must still be confirmed.
    return validator.Report(preview, [], []).manifest().model_copy(update={"plan_hash": preview.plan.hash})


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None
