from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from agent_platform import stored_text
from agent_platform.tenancy.admin_base import TenantAdmin, tenant_id_of
from tools.knowledge import bases, documents, progress
from tools.knowledge.models import Document

_VARIANTS: dict[str, str] = {
    Document.Status.READY: "success",
    Document.Status.INCOMPLETE: "warning",
    Document.Status.UNREADABLE: "danger",
}


@admin.register(Document)
class DocumentAdmin(TenantAdmin):
    area = bases.AREA
    list_display = ["source", "base", "state", "passage_counts", "update_time"]
    list_filter = ["base", "status"]
    search_fields = ["source", "title"]
    ordering = ["-update_time", "source"]
    fields = readonly_fields = [
        "source",
        "title",
        "base",
        "state",
        "passage_counts",
        "file_size",
        "synced",
        "update_time",
    ]
    actions = ["retry"]
    empty_hint = _("Open a knowledge base and choose Upload, or run agent-platform sync_docs.")

    class Media:
        css = {"all": ["knowledge/admin.css"]}
        js = ["knowledge/progress.js"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return (
            progress.of_documents(tenant_id_of(request) or 0).select_related("base").order_by(*self.ordering)
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return self.can(request, "update")

    @admin.display(description=_("status"), ordering="status")
    def state(self, document: Document) -> str:
        notes = [stored_text.translated(text) for text in (document.error, document.warning) if text]
        context = {"document": document, "notes": notes, "variant": _VARIANTS.get(document.status, "info")}
        return render_to_string("admin/knowledge/state.html", context)

    @admin.display(description=_("passages"))
    def passage_counts(self, document: Any) -> str:
        if document.base.embedding_model_id is None or not document.passage_count:
            return str(document.passage_count)
        return gettext("%(embedded_count)d of %(passage_count)d embedded") % vars(document)

    @admin.display(description=_("size"))
    def file_size(self, document: Document) -> str:
        return filesizeformat(document.size)

    @admin.action(description=_("Try again"), permissions=["retry"])
    def retry(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        for document in queryset:
            documents.retry(self.identity(request), document)
        message = ngettext(
            "%(count)d document was queued.", "%(count)d documents were queued.", len(queryset)
        )
        messages.success(request, message % {"count": len(queryset)})

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the documents. Django would load and list every passage."""
        return [str(document) for document in objs], {_("documents"): len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Document) -> None:
        documents.delete(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        for document in queryset:
            documents.delete(document)
