from time import monotonic
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from unfold.decorators import action
from unfold.widgets import UnfoldAdminPasswordWidget, UnfoldAdminTextareaWidget, UnfoldBooleanSwitchWidget

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.llm import headers
from agent_platform.llm.calls import Purpose, chat, embed
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.admin_base import leave_for
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from agent_platform.tenancy.write_only import WriteOnlyTextarea
from agent_platform.text import shorten

TEST_SECONDS = 60


class LanguageModelForm(forms.ModelForm):
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text=_(
            "Stored encrypted, and never shown again. Leave it empty to keep the stored one, if any."
        ),
    )
    remove_key = forms.BooleanField(
        label=_("Remove the key"), required=False, widget=UnfoldBooleanSwitchWidget
    )
    extra_headers = forms.CharField(
        label=_("Extra headers"),
        required=False,
        widget=WriteOnlyTextarea(attrs={"rows": 3, "autocomplete": "off", "spellcheck": "false"}),
        help_text=_(
            'A JSON object, such as {"X-Title": "Acme"}. Stored encrypted, and never shown again. '
            "What you enter replaces all the stored ones. Leave it empty to keep them."
        ),
    )
    remove_headers = forms.BooleanField(
        label=_("Remove the extra headers"), required=False, widget=UnfoldBooleanSwitchWidget
    )

    class Meta:
        widgets = {"extra_body": UnfoldAdminTextareaWidget(attrs={"rows": 3})}

    def clean_extra_headers(self) -> dict[str, str]:
        try:
            return headers.parse(self.cleaned_data["extra_headers"] or "{}")
        except PlatformError as error:
            raise forms.ValidationError(error.message) from None

    def clean(self) -> Any:
        super().clean()
        given = {name for name, value in self.cleaned_data.items() if value}
        # Otherwise one could read a credential by having it sent to a server of one's own.
        if "base_url" in self.changed_data:
            if self.instance.secret_id and not given & {"api_key", "remove_key"}:
                self.add_error(
                    "api_key", gettext("To change the base URL, enter the key again or remove it.")
                )
            if self.instance.headers_secret_id and not given & {"extra_headers", "remove_headers"}:
                message = gettext("To change the base URL, enter the headers again or remove them.")
                self.add_error("extra_headers", message)
        return self.cleaned_data


@admin.register(LanguageModel)
class LanguageModelAdmin(FreshPageAdmin):
    area = "agent:model"
    form = LanguageModelForm
    list_display = ["name", "kind", "provider_model", "base_url", "has_key", "sort_order", "enabled"]
    list_filter = ["kind", "enabled"]
    search_fields = ["name", "provider_model"]
    readonly_fields = ["has_key", "has_headers"]
    actions_detail = ["test"]
    empty_hint = _("Add a model on any OpenAI-compatible server. Workflows that call none run without.")

    @admin.display(description=_("has a key"), boolean=True)
    def has_key(self, model: LanguageModel) -> bool:
        return model.secret_id is not None

    @admin.display(description=_("has extra headers"), boolean=True)
    def has_headers(self, model: LanguageModel) -> bool:
        return model.headers_secret_id is not None

    def get_fieldsets(self, request: HttpRequest, obj: LanguageModel | None = None) -> list[Any]:
        key, extra_headers = ["api_key"], ["extra_headers"]
        if obj is not None and not self.has_change_permission(request, obj):
            key, extra_headers = ["has_key"], ["has_headers"]
        elif obj is not None:
            if obj.secret_id:
                key = ["has_key", "api_key", "remove_key"]
            if obj.headers_secret_id:
                extra_headers = ["has_headers", "extra_headers", "remove_headers"]
        dialect = ["token_limit_parameter", "accepts_temperature", "json_mode", "embedding_batch_size"]
        return [
            (None, {"fields": ["name", "kind", "base_url", "provider_model", *key, "sort_order", "enabled"]}),
            (_("How this server differs"), {"fields": [*dialect, "extra_body", *extra_headers]}),
        ]

    @method_decorator(sensitive_post_parameters("api_key", "extra_headers"))
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: LanguageModel, form: Any, change: bool) -> None:
        if key := form.cleaned_data["api_key"]:
            obj.set_api_key(key)
        if given := form.cleaned_data["extra_headers"]:
            obj.set_extra_headers(given)
        super().save_model(request, obj, form, change)
        if form.cleaned_data["remove_headers"] and not given:
            obj.remove_extra_headers()
        if form.cleaned_data["remove_key"] and not key:
            obj.remove_api_key()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Let a model's prices be deleted with it, even by a member who may not delete them singly."""
        listed, counts, _lacking, protected = super().get_deleted_objects(objs, request)
        return listed, counts, set(), protected

    def delete_model(self, request: HttpRequest, obj: LanguageModel) -> None:
        obj.remove_api_key()
        obj.remove_extra_headers()
        super().delete_model(request, obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[LanguageModel]) -> None:
        for model in queryset:
            self.delete_model(request, model)

    def has_test_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return object_id is not None and self.has_change_permission(request)

    @action(
        description=_("Test"),
        permissions=["test"],
        icon="network_check",
        dialog={
            "title": _("Test this model"),
            "description": _("Sends one short text with the saved settings. It counts as usage."),
            "form_submit_text": _("Send"),
        },
    )
    def test(self, request: HttpRequest, form: forms.Form, object_id: str) -> HttpResponse:
        model, started = self.get_object(request, object_id), monotonic()
        try:
            text = _try_out(self.identity(request), model, started + TEST_SECONDS)
        except PlatformError as error:
            messages.error(request, error.message)
        else:
            facts = {"name": model, "seconds": monotonic() - started, "text": text}
            messages.success(request, gettext("%(name)s answered in %(seconds).1f s: %(text)s") % facts)
        return leave_for(request, reverse("admin:llm_languagemodel_change", args=[model.pk]))


def _try_out(identity: Identity, model: LanguageModel, deadline: float) -> str:
    call: dict[str, Any] = {"purpose": Purpose("test"), "model": model.name, "deadline": deadline}
    if model.kind == LanguageModel.Kind.EMBEDDING:
        (vector,) = embed(identity, ["A short text."], **call)
        return gettext("a vector of %(count)d dimensions") % {"count": len(vector)}
    reply = chat(identity, [{"role": "user", "content": "Reply with the word OK."}], **call)
    return surrogates.escape(shorten(reply.text, 200))
