from datetime import datetime
from typing import Any, cast

from django.contrib import admin
from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from agent_platform import stored_text, times
from agent_platform.guards.moderation import moderate
from workflows.admin.definition_actions import DefinitionActions
from workflows.admin.display import badge, json_block, link
from workflows.admin.forms import DraftForm
from workflows.analysis import versions
from workflows.definitions import operations as definitions
from workflows.models import Definition
from workflows.triggers import arming


@admin.register(Definition)
class DefinitionAdmin(DefinitionActions):
    form = DraftForm
    list_display = [
        "code",
        "version",
        "name",
        "status_badge",
        "effective",
        "trigger",
        "update_time",
        "canvas",
    ]
    list_filter = ["status", "primary_flag", "trigger_type", "source"]
    search_fields = ["code", "name"]
    ordering = ["code", "-version"]
    readonly_fields = [
        "standing",
        "run_link",
        "trigger_details",
        "next_start",
        "last_skip",
        "published_text",
    ]
    change_form_template = "admin/workflows/definition.html"
    warn_unsaved_form = True
    empty_hint = _("Add a definition, publish it, and run it.")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Definition]:
        published = versions.published(self.identity(request).tenant_id, cast(str, OuterRef("code")))
        rows = super().get_queryset(request).defer("dsl")
        return rows.annotate(effective_id=Subquery(published.values("pk")[:1]))

    @admin.display(description=_("status"), ordering="status")
    def status_badge(self, definition: Definition) -> str:
        return badge(definition.status, definition.get_status_display())

    @admin.display(description="")
    def canvas(self, definition: Definition) -> str:
        return link(reverse("designer", args=[definition.pk]), gettext("Open in designer"))

    @admin.display(description=_("effective"))
    def effective(self, definition: Any) -> str:
        if definition.effective_id != definition.pk:
            return ""
        return gettext("Effective, as primary") if definition.primary_flag else gettext("Effective")

    @admin.display(description=_("status"))
    def standing(self, definition: Definition) -> str:
        return format_html("{} {}", self.status_badge(definition), self.effective(definition))

    @admin.display(description=_("trigger"), ordering="trigger_type")
    def trigger(self, definition: Definition) -> str:
        kind = definition.trigger_type.removeprefix("trigger.")
        return f"{kind} {definition.trigger_key}".strip() or "-"

    @admin.display(description=_("trigger"))
    def trigger_details(self, definition: Definition) -> str:
        trigger = arming.trigger_of(definition) if definition.trigger_armed else None
        details = trigger.admin_details(definition) if trigger else {}
        lines = ((capfirst(label), text) for label, text in details.items())
        return format_html(
            "{}{}", self.trigger(definition), format_html_join("", "<br>{}: <code>{}</code>", lines)
        )

    @admin.display(description=_("next start"))
    def next_start(self, definition: Definition) -> str:
        return times.shown(cast(datetime, definition.trigger_next_fire_at))

    @admin.display(description=_("last skipped"))
    def last_skip(self, definition: Definition) -> str:
        time = times.shown(cast(datetime, definition.trigger_skip_time))
        reason = moderate(stored_text.translated(definition.trigger_skip_reason))
        count = gettext("Skipped starts so far: %(count)d") % {"count": definition.trigger_skip_count or 1}
        return format_html("<b>{}</b><br>{}<br>{}", time, reason, count)

    @admin.display(description=_("executions"))
    def run_link(self, definition: Definition) -> str:
        return link(
            reverse("admin:workflows_execution_changelist", query={"definition": definition.pk}),
            definition.executions.count(),
        )

    @admin.display(description=_("definition"))
    def published_text(self, definition: Definition) -> str:
        return json_block(definition.dsl)

    # Editing

    # A definition's text may hold a webhook's secret until it is saved.
    @method_decorator(sensitive_post_parameters("text"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Definition | None = None) -> bool:
        # A save goes on to `definitions.update`, whose refusal keeps what was typed.
        editable = obj is None or obj.status == Definition.Status.DRAFT or request.method == "POST"
        return editable and super().has_change_permission(request)

    def get_fields(self, request: HttpRequest, obj: Definition | None = None) -> list[Any]:
        if obj is None:
            return ["code", "name", "description", "text"]
        if self.has_change_permission(request, obj):
            return ["standing", "name", "description", "text", "seen_revision"]
        state = {
            "next_start": obj.trigger_next_fire_at,
            "last_skip": obj.trigger_skip_time,
        }
        shown = [field for field, value in state.items() if value]
        return ["standing", "name", "description", "trigger_details", *shown, "run_link", "published_text"]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if saved := context["original"]:
            context |= self.findings_and_manifest(request, saved)
            context["show_delete"] = saved.status != Definition.Status.PUBLISHED
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Definition, form: Any, change: bool) -> None:
        identity, dsl = self.identity(request), form.cleaned_data["text"]
        if change:
            revision = form.cleaned_data["seen_revision"]
            saved = definitions.update(identity, obj.pk, dsl=dsl, revision=revision, **form.changes())
        else:
            saved = definitions.create(identity, dsl, **form.changes())
        # The admin goes on to name and link the form's own instance.
        obj.pk, obj.code, obj.version = saved.pk, saved.code, saved.version

    # Deleting

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the definitions. Nothing goes with them, and `definitions.delete` may refuse."""
        names = [str(definition) for definition in objs]
        return names, {self.opts.verbose_name_plural: len(names)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Definition) -> None:
        definitions.delete(self.identity(request), [obj.pk])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Definition]) -> None:
        definitions.delete(self.identity(request), queryset.values_list("pk", flat=True))

    @transaction.atomic
    def response_action(self, request: HttpRequest, queryset: QuerySet[Definition]) -> Any:
        """Run a bulk action atomically. Django logs a delete first, so a refusal must roll that back."""
        return super().response_action(request, queryset)
