"""Admin pages that show who chatted and when. No page, search or filter reaches a title or a text."""

from typing import Any

from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agent_platform.tenancy.admin_base import TenantAdmin
from planner.assistant import conversations
from planner.assistant.models import Conversation, Message
from workflows.admin.display import badge


class MetadataAdmin(TenantAdmin):
    area = "agent:conversation"
    read_only = True
    ordering = ["-pk"]
    empty_hint = _("Nobody has chatted yet. What members write stays private, and is not shown here.")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the listed filters. Otherwise `?title__startswith=a` could reveal a title."""
        return lookup.rpartition("__")[0].removesuffix("__id") in self.list_filter


@admin.register(Conversation)
class ConversationAdmin(MetadataAdmin):
    list_display = ["__str__", "user", "agent", "message_count", "create_time", "update_time"]
    list_select_related = ["user", "agent"]
    list_filter = ["agent", "update_time"]
    search_fields = ["user__username", "agent__code"]
    fields = readonly_fields = ["user", "agent", "message_count", "create_time", "update_time"]

    @admin.display(description=_("messages"))
    def message_count(self, conversation: Any) -> int:
        return int(conversation.message_count)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Conversation]:
        return super().get_queryset(request).annotate(message_count=Count("messages"))

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.can(request, "delete")

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Ignore the missing permission to delete messages, which would bar deleting their conversation."""
        listed, counts, _lacking, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected

    def delete_model(self, request: HttpRequest, obj: Conversation) -> None:
        self.delete_queryset(request, [obj])

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        rows = Conversation.rows.of(self.identity(request).tenant_id)
        conversations.delete(rows.filter(pk__in=[each.pk for each in queryset]))


@admin.register(Message)
class MessageAdmin(MetadataAdmin):
    fields = readonly_fields = ["conversation", "role", "route", "status_badge", "error_code", "create_time"]
    list_display = ["__str__", *fields]
    list_select_related = ["conversation"]
    list_filter = ["role", "route", "status", "create_time"]
    search_fields = ["conversation__user__username", "error_code"]

    @admin.display(description=_("status"), ordering="status")
    def status_badge(self, message: Message) -> str:
        return badge(message.status, message.get_status_display())

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return super().get_queryset(request).defer("content", "reasoning", "references")

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        conversations.close_abandoned(self.get_queryset(request))
        return super().changelist_view(request, *args, **kwargs)
