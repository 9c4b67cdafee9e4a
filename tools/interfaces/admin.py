from time import monotonic
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action
from unfold.widgets import UnfoldAdminTextareaWidget, UnfoldBooleanWidget

from agent_platform.errors import PlatformError, listing
from agent_platform.guards import jsontext
from agent_platform.tenancy.stale_pages import FreshPageAdmin
from agent_platform.text import shorten
from tools.admin_helpers import ObjectField, admin_page, as_field_error, code_area
from tools.arguments import check_schema
from tools.gateway import Gateway
from tools.http import bodies
from tools.http.calls import secret_for
from tools.interfaces import calls, placeholders
from tools.interfaces.models import DataInterface
from tools.interfaces.placeholders import SECRET

TEST_SECONDS = 30
SHOWN_CHARACTERS = 20_000


class HeadersField(forms.Field):
    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(f"{name}: {template}" for name, template in value.items())
        return value

    def to_python(self, value: Any) -> dict[str, str]:
        headers: dict[str, str] = {}
        for number, line in enumerate((value or "").splitlines(), 1):
            if not line.strip():
                continue
            name, colon, template = map(str.strip, line.partition(":"))
            if not colon or name.lower() in map(str.lower, headers):
                message = gettext("Line %(number)d must be Name: value, with a name that no other line has.")
                raise forms.ValidationError(message % {"number": number})
            with as_field_error():
                placeholders.check_header(name, template)
            headers[name] = template
        return headers


class InterfaceForm(forms.ModelForm):
    headers = HeadersField(
        label=_("Headers"),
        required=False,
        widget=code_area(3),
        help_text=_(
            "One on a line, as in Authorization: Bearer {{secret:crm}}. Keep credentials in secrets."
        ),
    )
    form = forms.BooleanField(
        label=_("Send a form"),
        required=False,
        widget=UnfoldBooleanWidget,
        help_text=_("The body is a web form's fields in place of JSON. This sets the Content-Type header."),
    )
    params_schema = ObjectField(
        label=_("Parameter schema"), help_text=_("A JSON Schema. Left empty, any parameters are taken.")
    )

    class Meta:
        widgets = {"description": UnfoldAdminTextareaWidget({"rows": 2})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["form"] = self.instance.sends_form

    def clean_url(self) -> str:
        with as_field_error():
            placeholders.check_url(self.cleaned_data["url"])
        return self.cleaned_data["url"]

    def clean_params_schema(self) -> dict[str, Any]:
        with as_field_error():
            check_schema(self.instance.tenant_id, self.cleaned_data["params_schema"])
        return self.cleaned_data["params_schema"]

    def clean(self) -> Any:
        super().clean()
        values = self.cleaned_data
        if self.errors:
            return values
        if values["read_only"] and values["method"] not in ("GET", "POST"):
            self.add_error("read_only", gettext("Only a GET or a POST can be read-only."))
        self._sync_content_type(values)
        host, declared = placeholders.host_of(values["url"]), values["params_schema"].get("properties")
        for name in placeholders.names([values["url"], *values["headers"].values()]):
            if name.startswith(SECRET):
                with as_field_error():
                    secret_for(self.instance.tenant_id, name.removeprefix(SECRET), host)
            elif declared is not None and name not in declared:
                message = gettext("A template uses %(name)s. Add it to the properties, which are: %(known)s.")
                self.add_error("params_schema", message % {"name": name, "known": listing(declared)})
        return values

    def _sync_content_type(self, values: dict[str, Any]) -> None:
        """Apply the "Send a form" checkbox to the headers, and refuse a Content-Type that cannot be sent."""
        headers = values["headers"]
        if "form" in self.changed_data:
            named = bodies.ContentType.of(headers).name
            if values["form"] and values["method"] == "GET":
                self.add_error("form", gettext("A GET has no body. Its parameters go in the query."))
            elif values["form"] and named != bodies.FORM:
                headers = _without_content_type(headers) | {"Content-Type": bodies.FORM}
            elif not values["form"] and named == bodies.FORM:
                headers = _without_content_type(headers)
        values["headers"] = headers
        if values["method"] != "GET" and "{{" not in (bodies.content_type_in(headers) or ""):
            with as_field_error():
                calls.payload({}, bodies.ContentType.of(headers))


def _without_content_type(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name.lower() != "content-type"}


class InterfaceTestForm(forms.Form):
    params = ObjectField(label=_("Parameters"), help_text=_("A JSON object."))
    digest = forms.CharField(widget=forms.HiddenInput)
    really = forms.BooleanField(
        label=_("Send a real request, which may change something"),
        widget=UnfoldBooleanWidget,
        error_messages={"required": _("This interface writes. Tick this to call it.")},
    )


@admin.register(DataInterface)
class DataInterfaceAdmin(FreshPageAdmin):
    area = "agent:interface"
    form = InterfaceForm
    fields = [
        "code",
        "name",
        "description",
        "method",
        "url",
        "headers",
        "form",
        "params_schema",
        "read_only",
        "idempotent",
    ]
    list_display = ["code", "name", "method", "url", "writes", "idempotent"]
    list_filter = ["read_only", "method"]
    search_fields = ["code", "name", "url"]
    ordering = ["code"]
    actions_detail = ["test"]
    empty_hint = _("Register an endpoint here, and workflows can call it by its code.")

    @admin.display(description=_("effect"), ordering="read_only")
    def writes(self, interface: DataInterface) -> str:
        return gettext("Reads") if interface.read_only else gettext("Writes")

    def get_fields(self, request: HttpRequest, obj: DataInterface | None = None) -> list[Any]:
        """Leave the "Send a form" checkbox off a read-only page, where the headers show the same."""
        editable = obj is None or self.has_change_permission(request, obj)
        return [name for name in super().get_fields(request, obj) if editable or name != "form"]

    def get_readonly_fields(self, request: HttpRequest, obj: DataInterface | None = None) -> list[str]:
        return ["code"] if obj else []

    @action(description=_("Test"), permissions=["test"], icon="network_check")
    def test(self, request: HttpRequest, object_id: str) -> HttpResponse:
        interface, context = self.get_object(request, object_id), {}
        digest = interface.binding.digest
        needed = placeholders.names([interface.url, *interface.headers.values()])
        needed += interface.params_schema.get("required", [])
        sample = {name: "" for name in needed if not name.startswith(SECRET)}
        form = InterfaceTestForm(request.POST or None, initial={"params": sample, "digest": digest})
        if interface.read_only:
            del form.fields["really"]
        if form.is_valid():
            try:
                context = self._call(request, interface, form.cleaned_data)
            except PlatformError as error:
                form.add_error(None, error.message)
        # Each write is agreed to afresh, and for the settings that the page now shows.
        form.data = {"params": request.POST.get("params", ""), "digest": digest}
        return admin_page(
            self,
            request,
            "interfaces/test",
            title=gettext("Test %(code)s") % {"code": interface.code},
            original=interface,
            form=form,
            schema=interface.params_schema and jsontext.indented(interface.params_schema),
            back=reverse("admin:interfaces_datainterface_change", args=[interface.pk]),
            **context,
        )

    def has_test_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        """Let every viewer open the page. The gateway decides who may make the call."""
        return self.can(request, "query")

    def _call(self, request: HttpRequest, interface: DataInterface, values: dict[str, Any]) -> dict[str, Any]:
        identity, started = self.identity(request), monotonic()
        gateway = Gateway(
            identity.user_id, identity.tenant_id, pinned={interface.binding.name: values["digest"]}
        )
        try:
            result = gateway.call(
                "data_interface_query" if interface.read_only else "data_interface_invoke",
                {"code": interface.code, "params": values["params"]},
                idempotency_key=uuid4().hex,
                deadline=started + TEST_SECONDS,
            )
        except PlatformError as error:
            if error.code == "PLAN_CHANGED":
                error.message = gettext("The interface was edited meanwhile. Check it, and send again.")
            raise
        return {
            "status": result["status"],
            "seconds": monotonic() - started,
            "result": shorten(jsontext.indented(result), SHOWN_CHARACTERS),
        }
