"""A member's own pages: one login for all, whether or not they may enter the admin, and their settings."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import views as auth_views
from django.contrib.auth.password_validation import password_validators_help_texts
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse, reverse_lazy
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.pages import member_page, with_content_policy
from agent_platform.tenancy import throttle
from agent_platform.tenancy.forms import SavesPasswordAlone
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.time_zones import ZoneField
from agent_platform.unsent_forms import UnsentForm


class LoginForm(auth_forms.AuthenticationForm):
    request: HttpRequest
    retry_after: int | None = None

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        try:
            with throttle.attempt(self.request, self.cleaned_data["username"]):
                return super().clean()
        except PlatformError as error:
            self.retry_after = error.data["retryAfter"]
            raise ValidationError(error.message) from None


class LoginView(auth_views.LoginView):
    form_class = LoginForm
    template_name = "agent_platform/login.html"

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(entry=UnsentForm.carried_by(self.request), **given)

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        if entry := UnsentForm.carried_by(self.request):
            response = send_again(self.request, entry)
        throttle.remember_browser(response, form.cleaned_data["username"])
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.retry_after:
            response.status_code, response["Retry-After"] = 429, form.retry_after
        return response

    def get_success_url(self) -> str:
        url = super().get_success_url()
        # The admin would send a member who may not enter it straight back here.
        turned_away = url.startswith(reverse("admin:index")) and not admin.site.has_permission(self.request)
        return reverse("home") if turned_away else url


@with_content_policy
@never_cache
def log_in_and_send(request: HttpRequest, entry: UnsentForm, status: int) -> HttpResponse:
    """Show the login to someone whose session ended before they sent this entry."""
    context = {"form": LoginForm(request), "entry": entry}
    return render(request, "agent_platform/login.html", context, status=status)


@with_content_policy
@never_cache
def send_again(request: HttpRequest, entry: UnsentForm, status: int = 200) -> HttpResponse:
    """Ask before an entry is sent under a later login, which may be someone else's."""
    return render(request, "agent_platform/send_again.html", {"entry": entry}, status=status)


class TimeZoneForm(forms.Form):
    time_zone = ZoneField(
        label=gettext_lazy("Time zone"),
        help_text=gettext_lazy("Pages show and take times in it. Type a large city, such as New York."),
    )


@member_page
def time_zone(request: HttpRequest, identity: Identity) -> HttpResponse:
    form = TimeZoneForm(request.POST or None, initial={"time_zone": timezone.get_current_timezone_name()})
    if form.is_valid():
        name = form.cleaned_data["time_zone"]
        User.rows.of(identity.tenant_id).filter(pk=identity.user_id).update(time_zone=name)
        messages.success(request, _("Times are now shown in %(zone)s.") % {"zone": name})
        return redirect("time_zone")
    return render(request, "agent_platform/time_zone.html", {"form": form, "now": clock.now()})


class PasswordForm(SavesPasswordAlone, auth_forms.PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = " ".join(password_validators_help_texts())


class PasswordView(auth_views.PasswordChangeView):
    form_class = PasswordForm
    template_name = "agent_platform/password.html"
    success_url = reverse_lazy("home")

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, _("Your password was changed."))
        return super().form_valid(form)
