"""The admin's pages for menus and forms. `tools.records.forms` does all the saving and publishing."""

from typing import Any

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display
from unfold.enums import ActionVariant

from agent_platform.errors import PlatformError
from agent_platform.i18n import joined
from agent_platform.tenancy.admin_base import TenantAdmin
from agent_platform.tenancy.identity import Identity
from tools.changes import Rehearsal
from tools.records.admin.form_editors import DraftEditor, PublishForm
from tools.records.forms import access, drafts, grantable, publishing, specs
from tools.records.models import Form, Menu


@admin.register(Menu)
class MenuAdmin(TenantAdmin):
    area = "agent:menu"
    empty_hint = _("Add a menu, and publish forms under it.")
    list_display = ["name", "position", "form_count"]
    search_fields = ["name"]
    ordering = ["position", "name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Menu]:
        return super().get_queryset(request).annotate(form_count=Count("forms"))

    @admin.display(description=_("forms"))
    def form_count(self, menu: Any) -> int:
        return menu.form_count


@admin.register(Form)
class FormAdmin(TenantAdmin):
    area = "agent:form"
    empty_hint = _("Add a form over one of your tables, and publish it.")
    form = DraftEditor
    list_display = ["code", "name", "table", "menu", "status_label", "page", "update_time"]
    list_select_related = ["table", "menu"]
    list_filter = ["menu", "table"]
    search_fields = ["code", "name"]
    ordering = ["key"]
    actions_detail = ["publish"]
    warn_unsaved_form = True

    class Media:
        css = {"all": ["records/forms.css"]}

    @display(description=_("status"), label={"draft": "info", "changed": "warning", "published": "success"})
    def status_label(self, form: Form) -> tuple[str, str]:
        return ("changed" if form.has_unpublished_changes else form.status.lower()), self.state(form)

    @admin.display(description=_("status"))
    def state(self, form: Form) -> str:
        if form.has_unpublished_changes:
            return gettext("Changed since publishing")
        return str(Form.Status(form.status).label)

    @admin.display(description=_("page"))
    def page(self, form: Form) -> str:
        url = reverse("records:rows", args=[form.code])
        return format_html('<a class="text-link" href="{0}">{0}</a>', url) if form.published else "-"

    def get_readonly_fields(self, request: HttpRequest, obj: Form | None = None) -> list[str]:
        return ["code", "table", "menu", "state", "page"] if obj else []

    def get_fields(self, request: HttpRequest, obj: Form | None = None) -> list[Any]:
        if obj is None:
            return ["code", "name", "table", "text"]
        editor = ["text", "seen_revision"] if self.has_change_permission(request, obj) else ["draft"]
        return ["code", "table", "state", "menu", "page", "name", *editor]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if db_field.name == "table":
            field.widget = field.widget.widget  # A table's own pages don't open in a pop-up.
        return field

    def save_model(self, request: HttpRequest, obj: Form, form: Any, change: bool) -> None:
        identity = self.identity(request)
        if change:
            drafts.replace(identity, obj.pk, form.design, form.cleaned_data["seen_revision"])
        else:
            # The admin goes on to name and link the editor's own instance.
            obj.pk = drafts.save(identity, form.design).pk

    def delete_model(self, request: HttpRequest, obj: Form) -> None:
        drafts.delete(self.identity(request), obj.pk)

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Form]) -> None:
        for form in queryset:
            self.delete_model(request, form)

    def has_publish_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return self.can(request, "publish")

    @action(description=_("Publish"), permissions=["publish"], icon="publish", variant=ActionVariant.PRIMARY)
    def publish(self, request: HttpRequest, object_id: str) -> HttpResponse:
        identity, draft = self.identity(request), self.get_object(request, object_id)
        choices = PublishForm(draft, request.POST if request.method == "POST" else None)
        if choices.is_valid():
            menu, roles, seen = (choices.cleaned_data[name] for name in ("menu", "roles", "seen_revision"))
            role_ids = [role.pk for role in roles]
            try:
                publishing.publish(identity, draft.pk, menu.name if menu else "", role_ids, revision=seen)
            except PlatformError as error:
                choices.add_error(None, error.message)
            else:
                done = gettext("Published %(code)s for %(holders)s.") % {
                    "code": draft.code,
                    "holders": joined([identity.username, *map(str, roles)]),
                }
                self.log_change(request, draft, done)
                messages.success(request, done)
                return HttpResponseRedirect(reverse("records:rows", args=[draft.code]))
        context = {
            **_grantable(identity, draft),
            **self.admin_site.each_context(request),
            "title": gettext("Publish %(name)s") % {"name": draft},
            "opts": self.opts,
            "original": draft,
            "form": choices,
            "fields": specs.parse(draft.draft),
            "opened": publishing.opened_forms(draft),
        }
        return TemplateResponse(request, "admin/records/form/publish.html", context)


def _grantable(identity: Identity, draft: Form) -> dict[str, Any]:
    """Return, for the page, what publishing would let people do, or why it would be refused."""
    try:
        names = grantable.permissions(Rehearsal(identity), draft)
    except PlatformError as error:
        return {"refusal": [error.message]}
    labels = access.labels(draft.code, draft.name)
    return {"granted": [labels[name] for name in names], "refusal": []}
