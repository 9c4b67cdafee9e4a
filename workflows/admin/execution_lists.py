"""The admin's list of runs: its filter by time, and its actions on many runs at once."""

from collections.abc import Callable, Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from agent_platform import times
from workflows.admin.base import RecordAdmin
from workflows.admin.forms import CancelRunsForm, RunsForm
from workflows.executions import bulk, periods
from workflows.models import Execution

START, END = "began_from", "began_to"


class PeriodFilter(admin.ListFilter):
    """A filter with two boxes, for the times between which runs began. They are in the member's zone."""

    title = _("period")
    template = "admin/workflows/period_filter.html"

    def __init__(self, request: HttpRequest, params: Any, model: Any, model_admin: Any) -> None:
        super().__init__(request, params, model, model_admin)
        self.typed = {name: params.pop(name, [""])[-1] for name in (START, END)}

    def has_output(self) -> bool:
        return True

    def expected_parameters(self) -> list[str | None]:
        return [START, END]

    def choices(self, changelist: Any) -> Iterator[Any]:
        others = [(name, value) for name, value in changelist.params.items() if name not in self.typed]
        yield {**self.typed, "others": others, "zone": times.zone_title(timezone.get_current_timezone())}

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        zone = timezone.get_current_timezone()
        try:
            start, end = (
                periods.read_time(text, zone, is_end=name == END) if text else None
                for name, text in self.typed.items()
            )
            return queryset.filter(periods.began_within(start, end))
        except ValueError as error:
            # The list may be filtered several times for one page.
            if "period_refused" not in vars(request):
                vars(request)["period_refused"] = True
                messages.error(request, str(error))
            return queryset.none()


class RunListAdmin(RecordAdmin):
    actions = ["retry_selected", "cancel_selected"]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup in (START, END) or super().lookup_allowed(lookup, value, request)

    @admin.action(description=_("Retry the selected runs"), permissions=["run"])
    def retry_selected(self, request: HttpRequest, runs: QuerySet[Execution]) -> HttpResponse:
        return self._confirm_and_act(
            request,
            runs,
            "retry",
            RunsForm,
            bulk.retry,
            title=gettext("Retry the selected runs"),
            text=gettext(
                "Each goes on from the step that failed, and keeps all finished work. "
                "A run whose plan has changed is left as it is."
            ),
            button=gettext("Retry"),
        )

    @admin.action(description=_("Cancel the selected runs"), permissions=["cancel"])
    def cancel_selected(self, request: HttpRequest, runs: QuerySet[Execution]) -> HttpResponse:
        return self._confirm_and_act(
            request,
            runs,
            "cancel",
            CancelRunsForm,
            bulk.cancel,
            title=gettext("Cancel the selected runs"),
            text=gettext("No later step starts, and open waits close. They cannot be resumed or retried."),
            button=gettext("Cancel the runs"),
            variant="danger",
        )

    def _confirm_and_act(
        self,
        request: HttpRequest,
        runs: QuerySet[Execution],
        action: bulk.Action,
        form_class: type[forms.Form],
        act: Callable[..., bulk.Outcome],
        **context: Any,
    ) -> HttpResponse:
        """Show what the action will do. When that page is sent, act on the runs that it counted."""
        identity = self.identity(request)
        context |= {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "back": request.get_full_path(),
        }
        if "ids" in request.POST:
            form = form_class(request.POST)
            if form.is_valid():
                return _report(request, action, act(identity, **form.cleaned_data), context)
        else:
            selection = bulk.select(identity, action, runs)
            if not selection.ids:
                messages.warning(request, gettext("None of these runs is in a state that allows this."))
                return HttpResponseRedirect(context["back"])
            # Ticked runs are all tried, so that the report says why any is refused.
            is_all = request.POST.get("select_across") == "1"
            ids = selection.ids if is_all else runs.values_list("pk", flat=True)[: bulk.MAX_RUNS]
            form = form_class(initial={"ids": ",".join(map(str, ids))})
            suited = Execution.rows.of(identity.tenant_id).filter(pk__in=selection.ids)
            context |= {
                "counts": suited.values_list("workflow_code").annotate(Count("pk")).order_by("workflow_code"),
                "unsuited": runs.count() - selection.total,
                "beyond": selection.total - len(selection.ids),
                "limit": bulk.MAX_RUNS,
            }
        context |= {"form": form, "action": f"{action}_selected", "only_asks": True}
        return TemplateResponse(request, "admin/workflows/bulk.html", context)


def _report(
    request: HttpRequest, action: bulk.Action, outcome: bulk.Outcome, context: dict[str, Any]
) -> HttpResponse:
    count = len(outcome.done)
    if action == "retry":
        summary = ngettext("%(count)d run was retried.", "%(count)d runs were retried.", count)
    else:
        summary = ngettext("%(count)d run was cancelled.", "%(count)d runs were cancelled.", count)
    summary %= {"count": count}
    if not outcome.refused:
        messages.success(request, summary)
        return HttpResponseRedirect(context["back"])
    context |= {"text": summary, "refused": outcome.refused}
    return TemplateResponse(request, "admin/workflows/bulk_report.html", context)
