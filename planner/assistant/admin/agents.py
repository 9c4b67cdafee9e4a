from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.enums import ActionVariant
from unfold.widgets import UnfoldAdminSelect2MultipleWidget, UnfoldAdminTextareaWidget

from agent_platform.db.collation import sort_key
from agent_platform.resources.used_by import used_by
from agent_platform.tenancy.admin_base import leave_for
from agent_platform.tenancy.admin_used_by import warn_of
from agent_platform.tenancy.forms import HostsField
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from planner.assistant import agents
from planner.assistant.models import Agent
from planner.assistant.triggers import ChatTrigger
from tools.catalog import Catalog
from tools.registry import Risk
from workflows.admin.display import badge, page_of


class AgentForm(forms.ModelForm):
    tools = forms.MultipleChoiceField(
        label=_("Tools"),
        required=False,
        widget=UnfoldAdminSelect2MultipleWidget,
        help_text=_("Read-only tools. They are called with the permissions of the member who chats."),
    )
    hosts = HostsField(
        label=_("Hosts"),
        required=False,
        help_text=_(
            "One on a line, such as api.example.com. The model may make up addresses on these, and so "
            "send them what it has read. Elsewhere it opens only the addresses that it was given."
        ),
    )

    class Meta:
        widgets = {
            "description": UnfoldAdminTextareaWidget(attrs={"rows": 2}),
            "persona": UnfoldAdminTextareaWidget(attrs={"rows": 6}),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(field := self.fields.get("tools"), forms.MultipleChoiceField):
            catalog = Catalog(self.request.user.tenant_id)  # type: ignore[attr-defined]
            fit = [tool.name for tool in catalog.all() if tool.risk is Risk.READ_ONLY]
            # A chosen tool that is no longer read-only is shown, not silently dropped.
            field.choices = [(name, name) for name in sorted({*self.instance.tools, *fit}, key=sort_key)]

    def clean_code(self) -> str:
        code = str(self.cleaned_data["code"]).lower()
        if Agent.rows.of(self.instance.tenant_id).filter(code=code).exists():
            raise forms.ValidationError(agents.code_taken(code).message)
        return code

    def clean_persona(self) -> str:
        return str(self.cleaned_data["persona"]).replace("\r\n", "\n")


@admin.register(Agent)
class AgentAdmin(FreshPageAdmin):
    area = agents.AREA
    form = AgentForm
    list_display = ["name", "code", "status_badge", "version", "model", "knowledge_base", "update_time"]
    list_select_related = ["model", "knowledge_base"]
    list_filter = ["status"]
    search_fields = ["code", "name"]
    ordering = ["name"]
    actions_detail = ["publish", "disable"]

    @admin.display(description=_("status"), ordering="status")
    def status_badge(self, agent: Agent) -> str:
        return badge(agent.status, agent.get_status_display())

    @admin.display(description=_("chat workflow"))
    def chat_workflow(self, agent: Agent) -> str:
        if (workflow := ChatTrigger.holder(agent.tenant_id, agent.code)) is None:
            return gettext("None. A model answers, with the settings below.")
        note = gettext("It answers every message, in place of the settings below.")
        return format_html('<a class="text-link" href="{}">{}</a><br>{}', page_of(workflow), workflow, note)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Agent]:
        if self.can(request, "query"):
            agents.of(self.identity(request).tenant_id)
        return super().get_queryset(request)

    def get_readonly_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[str]:
        return ["code", "status_badge", "version", "chat_workflow"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Agent | None = None) -> list[Any]:
        head = self.get_readonly_fields(request, obj) or ["code"]
        return [*head, "name", "description", "persona", "model", "knowledge_base", "tools", "hosts"]

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        agents.save(self.identity(request), obj)

    def has_delete_permission(self, request: HttpRequest, obj: Agent | None = None) -> bool:
        return super().has_delete_permission(request) and not (obj and obj.built_in)

    def delete_model(self, request: HttpRequest, obj: Agent) -> None:
        agents.delete(self.identity(request), [obj.pk])

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Agent]) -> None:
        agents.delete(self.identity(request), queryset.values_list("pk", flat=True))

    def has_publish_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "publish")

    def get_actions_detail(self, request: HttpRequest, object_id: Any) -> list[Any]:
        published = self.get_object(request, object_id).status == Agent.Status.PUBLISHED
        offered, allowed = (
            "disable" if published else "publish",
            super().get_actions_detail(request, object_id),
        )
        return [each for each in allowed if each.method.original_function_name == offered]

    @action(
        description=_("Publish"),
        permissions=["publish"],
        icon="publish",
        variant=ActionVariant.PRIMARY,
        dialog={
            "title": _("Publish this agent"),
            "description": _("Members can then chat with it, as it was last saved."),
            "form_submit_text": _("Publish"),
        },
    )
    def publish(self, request: HttpRequest, form: forms.Form, object_id: str) -> HttpResponse:
        return self._switch(request, agents.publish, object_id, gettext("Published."))

    @action(
        description=_("Disable"),
        permissions=["publish"],
        icon="block",
        dialog={
            "title": _("Disable this agent"),
            "description": _("It takes no more messages. Its conversations can still be read."),
            "form_submit_text": _("Disable"),
        },
    )
    def disable(self, request: HttpRequest, form: forms.Form, object_id: str) -> HttpResponse:
        warn_of(request, used_by(self.identity(request), "agents", self.get_object(request, object_id).pk))
        return self._switch(request, agents.disable, object_id, gettext("Disabled."))

    def _switch(
        self, request: HttpRequest, change: Callable[[Identity, int], Agent], object_id: str, done: str
    ) -> HttpResponse:
        agent = change(self.identity(request), self.get_object(request, object_id).pk)
        self.log_change(request, agent, done)
        messages.success(request, done)
        return leave_for(request, reverse("admin:assistant_agent_change", args=[agent.pk]))
