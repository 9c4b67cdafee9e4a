from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.html import escape
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from agent_platform.db.collation import Alphabetical, sort_key
from agent_platform.i18n import joined
from agent_platform.tenancy.admin_base import tenant_id_of
from agent_platform.tenancy.models import User
from agent_platform.tenancy.permissions import catalogue
from tools.admin_helpers import ObjectField
from tools.catalog import Catalog
from tools.interfaces.models import DataInterface
from tools.models import RISKS
from tools.overrides import values_of
from tools.registry import Tool


def _permissions_field() -> forms.Field:
    return forms.MultipleChoiceField(
        label=_("Permissions"),
        required=False,
        widget=widgets.UnfoldAdminSelect2MultipleWidget,
        help_text=_("A member needs all of these to call it."),
    )


def _confirmation_field() -> forms.Field:
    return forms.BooleanField(
        label=_("Yes, let more members call this tool"), required=False, widget=widgets.UnfoldBooleanWidget
    )


def _permission_choices(tenant_id: int | None, held: Iterable[str]) -> list[tuple[str, str]]:
    labels = {name: f"{label} ({name})" for name, label in catalogue(tenant_id).items()}
    # One that has left the catalogue is shown, not silently dropped.
    return list((labels | {name: name for name in held if name not in labels}).items())


def display_value(value: Any, key: str) -> str:
    """Return the text that shows one of a tool's `values_of`."""
    match key:
        case "enabled":
            return gettext("Enabled") if value else gettext("Off")
        case "permissions":
            return joined(value) or gettext("Any member")
        case "shown_risk":
            return str(RISKS[value])
    return value


class OverrideForm(forms.Form):
    enabled = forms.BooleanField(label=_("Enabled"), required=False, widget=widgets.UnfoldBooleanSwitchWidget)
    display_name = forms.CharField(
        label=_("Display name"), max_length=200, required=False, widget=widgets.UnfoldAdminTextInputWidget
    )
    description = forms.CharField(
        label=_("Description"),
        max_length=2000,
        required=False,
        widget=widgets.UnfoldAdminTextareaWidget({"rows": 3}),
    )
    shown_risk = forms.ChoiceField(
        label=_("Shown risk"), choices=RISKS, widget=widgets.UnfoldAdminSelectWidget
    )
    permissions = _permissions_field()
    confirm_loosening = _confirmation_field()

    def __init__(self, data: Any, tenant_id: int, declared: Tool, effective: Tool) -> None:
        super().__init__(data, initial=values_of(effective))
        fields: dict[str, Any] = self.fields
        for key, value in values_of(declared).items():
            fields[key].help_text = escape(
                gettext("Declared: %(value)s") % {"value": display_value(value, key)}
            )
        held = [*declared.permissions, *effective.permissions]
        fields["permissions"].choices = _permission_choices(tenant_id, held)

    def clean_description(self) -> str:
        # A browser sends every line break as CRLF, which would make an untouched text an override.
        return self.cleaned_data["description"].replace("\r\n", "\n")


class ToolDefForm(forms.ModelForm):
    request: HttpRequest

    interface_code = forms.ChoiceField(label=_("Data interface"), widget=widgets.UnfoldAdminSelectWidget)
    permissions = _permissions_field()
    params_schema = ObjectField(
        label=_("Parameter schema"), help_text=_("A JSON Schema. Left empty, the interface's is copied.")
    )
    confirm_loosening = _confirmation_field()

    class Meta:
        widgets = {"description": widgets.UnfoldAdminTextareaWidget({"rows": 2})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        row, tenant_id = self.instance, tenant_id_of(self.request)
        fields: dict[str, Any] = self.fields
        codes = list(
            DataInterface.rows.of(tenant_id).order_by(Alphabetical("code")).values_list("code", flat=True)
        )
        fields["interface_code"].choices = {code: code for code in [row.interface_code, *codes]}
        if not codes:
            fields["interface_code"].help_text = _("There is none yet. Add one under Data interfaces.")
        fields["permissions"].choices = _permission_choices(tenant_id, row.permissions)
        if not row.pk:
            fields["permissions"].help_text = _("Left empty, it needs a new permission of its own, tool:KEY.")


class DiagnosticForm(forms.Form):
    member: Any = forms.ModelChoiceField(None, label=_("Member"), widget=widgets.UnfoldAdminSelectWidget)
    tool = forms.ChoiceField(label=_("Tool"), widget=widgets.UnfoldAdminSelectWidget)

    def __init__(self, data: Any, tenant_id: int) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["member"].queryset = User.rows.of(tenant_id).order_by(Alphabetical("username"))
        names = sorted((tool.name for tool in Catalog(tenant_id).all()), key=sort_key)
        fields["tool"].choices = {name: name for name in names}
