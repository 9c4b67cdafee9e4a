"""The admin's forms for tenants, members, roles and secrets. A `TenantAdmin` gives its form the `request`."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold import forms as unfold_forms
from unfold.widgets import (
    INPUT_CLASSES,
    UnfoldAdminCheckboxSelectMultipleWidget,
    UnfoldAdminPasswordWidget,
    UnfoldAdminTextareaWidget,
    UnfoldBooleanWidget,
)

from agent_platform.errors import PlatformError
from agent_platform.tenancy.admin_base import identity_of, tenant_id_of
from agent_platform.tenancy.escalation import holds_all
from agent_platform.tenancy.hosts import checked_hosts
from agent_platform.tenancy.models import User
from agent_platform.tenancy.permissions import catalogue
from agent_platform.tenancy.secrets import check_name
from agent_platform.tenancy.time_zones import ZoneField, ZoneInput


class TenantForm(forms.ModelForm):
    retire = forms.BooleanField(
        label=_("Retire this tenant"),
        help_text=_(
            "Turns its switch off and deactivates its members. A tenant is never deleted: its data stays. "
            "To bring it back, activate its administrator under Members."
        ),
        required=False,
        widget=UnfoldBooleanWidget,
    )


class PermissionsForm(forms.ModelForm):
    """A form that offers only the permissions and roles that the user may grant: those that they hold."""

    request: HttpRequest
    permissions = forms.MultipleChoiceField(
        label=_("Permissions"), required=False, widget=UnfoldAdminCheckboxSelectMultipleWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        if "permissions" in fields:
            labels = catalogue(tenant_id_of(self.request))
            # One that was granted and has since left the catalogue is shown, not silently dropped.
            names = [*labels, *(name for name in self.instance.permissions if name not in labels)]
            fields["permissions"].choices = [
                (name, f"{labels[name]} ({name})" if name in labels else name)
                for name in names
                if self._may_grant([name])
            ]
        if "roles" in fields:
            roles = fields["roles"].queryset
            grantable = [role.pk for role in roles if self._may_grant(role.permissions)]
            fields["roles"] = forms.ModelMultipleChoiceField(
                roles.filter(pk__in=grantable),
                label=_("Roles"),
                required=False,
                widget=UnfoldAdminCheckboxSelectMultipleWidget,
                help_text="" if grantable else _("There is no role to give yet. Add one under Roles."),
            )

    def _may_grant(self, permissions: list[str]) -> bool:
        return self.request.user.is_superuser or holds_all(identity_of(self.request), permissions)


class _MemberForm(PermissionsForm):
    time_zone = ZoneField(
        label=_("Time zone"),
        required=False,
        help_text=User._meta.get_field("time_zone").help_text,
        widget=ZoneInput({"class": " ".join(INPUT_CLASSES)}),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if staff := self.fields.get("is_staff"):
            staff.help_text = _("Lets them into the admin even without a permission that has a page here.")

    def clean(self) -> Any:
        super().clean()
        values = self.cleaned_data
        if values.get("is_superuser") or values.get("is_tenant_admin"):
            self.instance.is_staff = values["is_staff"] = True
        tenant = values.get("tenant") if "tenant" in self.fields else self.instance.tenant_id
        if tenant is None and not values.get("is_superuser", self.instance.is_superuser):
            raise forms.ValidationError(gettext("Only a superuser may belong to no tenant."))
        return values


class MemberAddForm(_MemberForm, unfold_forms.UserCreationForm):
    def clean_username(self) -> str:
        """Leave the name to `User.clean`, so that adding and renaming refuse alike."""
        return self.cleaned_data["username"]


class MemberChangeForm(_MemberForm, unfold_forms.UserChangeForm):
    pass


class SavesPasswordAlone:
    """A form mixin that saves only the password, so as not to undo an edit made during the slow hashing."""

    def save(self, commit: bool = True) -> Any:
        user = super().save(commit=False)  # type: ignore[misc]
        if commit:
            user.save(update_fields=["password"])
        return user


class MemberPasswordForm(SavesPasswordAlone, unfold_forms.AdminPasswordChangeForm):
    pass


class HostsField(forms.CharField):
    widget = UnfoldAdminTextareaWidget(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        try:
            return checked_hosts(re.findall(r"[^\s,\uff0c\u3001]+", value or ""))
        except PlatformError as error:
            raise forms.ValidationError(error.message) from None


class SecretForm(forms.ModelForm):
    value = forms.CharField(
        label=_("Value"),
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
        help_text=_("It is stored encrypted, and never shown again."),
    )
    hosts = HostsField(
        label=_("Hosts"),
        required=False,
        help_text=_("The hosts to which workflows may send it, one on a line, such as api.example.com."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk and "value" in self.fields:
            self.fields["value"].required = False
            self.fields["value"].help_text = _("Leave it empty to keep the stored value.")

    def clean_name(self) -> str:
        try:
            check_name(self.cleaned_data["name"])
        except PlatformError as error:
            raise forms.ValidationError(error.message) from None
        return self.cleaned_data["name"]

    def clean(self) -> Any:
        super().clean()
        values = self.cleaned_data
        if values.get("value"):
            self.instance.set_value(values["value"])
        elif self.instance.pk and not all(map(self.instance.allows, values.get("hosts", ()))):
            # Otherwise one could read a secret by having it sent to a host of one's own.
            self.add_error("value", gettext("To add a host, enter the value again."))
        return values
