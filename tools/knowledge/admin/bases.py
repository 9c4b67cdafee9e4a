from time import monotonic
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.widgets import UnfoldAdminTextareaWidget

from agent_platform.errors import PlatformError
from agent_platform.i18n import joined
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from tools.admin_helpers import admin_page
from tools.knowledge import bases, documents, progress, retrieval
from tools.knowledge.admin.forms import QueryForm, UploadForm
from tools.knowledge.models import KnowledgeBase

SEARCH_SECONDS = 30
SHOWN_RESULTS = 10
MULTIPART = {"formenctype": "multipart/form-data"}


def _documents_url(base: KnowledgeBase) -> str:
    return f"{reverse('admin:knowledge_document_changelist')}?base__id__exact={base.pk}"


@admin.register(KnowledgeBase)
class KnowledgeBaseAdmin(FreshPageAdmin):
    area = bases.AREA
    list_display = ["name", "embedding_model", "contents"]
    list_select_related = ["embedding_model"]
    search_fields = ["name", "description"]
    readonly_fields = ["contents"]
    actions_detail = ["upload", "try_query"]
    empty_hint = _("Add a knowledge base, then upload documents for workflows and agents to search.")

    def get_fields(self, request: HttpRequest, obj: KnowledgeBase | None = None) -> list[Any]:
        return ["name", "description", "embedding_model", "base_url", *(["contents"] if obj else [])]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        kwargs["widgets"] = {"description": UnfoldAdminTextareaWidget({"rows": 2})}
        return super().get_form(request, obj, change, **kwargs)

    @admin.display(description=_("contents"))
    def contents(self, base: KnowledgeBase) -> str:
        now = progress.of_base(base)
        facts = [
            (True, ngettext("%(documents)d document", "%(documents)d documents", now.documents)),
            (True, ngettext("%(passages)d passage", "%(passages)d passages", now.passages)),
            (base.space, gettext("%(embedded)d embedded")),
            (now.in_progress, gettext("%(in_progress)d in progress")),
            (now.incomplete, gettext("%(incomplete)d incomplete")),
            (now.unreadable, gettext("%(unreadable)d unreadable")),
        ]
        text = joined(fact % vars(now) for shown, fact in facts if shown)
        return format_html('<a class="text-link" href="{}">{}</a>', _documents_url(base), text)

    def save_model(self, request: HttpRequest, obj: KnowledgeBase, form: Any, change: bool) -> None:
        bases.save(obj, self.identity(request))

    def response_post_save_add(self, request: HttpRequest, obj: KnowledgeBase) -> HttpResponseRedirect:
        if not self.can(request, "update"):
            return super().response_post_save_add(request, obj)
        return HttpResponseRedirect(reverse("admin:knowledge_knowledgebase_upload", args=[obj.pk]))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the documents that go with these bases. Django would load and list every passage."""
        counts = {
            _("knowledge bases"): len(objs),
            _("documents"): sum(base.documents.count() for base in objs),
        }
        return [str(base) for base in objs], counts, set(), []

    def delete_model(self, request: HttpRequest, obj: KnowledgeBase) -> None:
        bases.delete(obj, self.identity(request))

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for base in queryset:
            self.delete_model(request, base)

    @action(description=_("Upload"), permissions=["change"], icon="upload")
    def upload(self, request: HttpRequest, object_id: str) -> HttpResponse:
        base = self.get_object(request, object_id)
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if form.is_valid():
            try:
                count = len(documents.upload(self.identity(request), base, form.cleaned_data["documents"]))
            except PlatformError as error:
                form.add_error(None, error.message)
                form.add_error("documents", gettext("No file was uploaded. Choose them all again."))
            else:
                message = ngettext("%(count)d file was uploaded.", "%(count)d files were uploaded.", count)
                messages.success(request, message % {"count": count})
                return HttpResponseRedirect(_documents_url(base))
        return self._page(
            request, "upload", gettext("Upload to %(base)s"), base, form=form, multipart=MULTIPART
        )

    @action(description=_("Try a query"), permissions=["view"], icon="search")
    def try_query(self, request: HttpRequest, object_id: str) -> HttpResponse:
        # A POST, because a query may be charged for.
        base, form, found = self.get_object(request, object_id), QueryForm(request.POST or None), None
        if form.is_valid():
            found = retrieval.search(
                self.identity(request),
                base,
                **form.cleaned_data,
                top_k=SHOWN_RESULTS,
                purpose=Purpose("knowledge_search"),
                deadline=monotonic() + SEARCH_SECONDS,
            )
        return self._page(request, "query", gettext("Search %(base)s"), base, form=form, found=found)

    def _page(
        self, request: HttpRequest, template: str, title: str, base: KnowledgeBase, **context: Any
    ) -> HttpResponse:
        context |= {"original": base, "back": reverse("admin:knowledge_knowledgebase_change", args=[base.pk])}
        return admin_page(self, request, f"knowledge/{template}", title=title % {"base": base}, **context)
