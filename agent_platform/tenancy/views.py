"""One login for every member, whether or not they may enter the admin."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import forms as auth_forms
from django.contrib.auth import views as auth_views
from django.contrib.auth.password_validation import password_validators_help_texts
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy import throttle
from agent_platform.tenancy.forms import SavesPasswordAlone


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

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        throttle.remember_browser(response, form.cleaned_data["username"])
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.retry_after:
            response.status_code, response["Retry-After"] = 429, form.retry_after
        return response

    def get_success_url(self) -> str:
        url = super().get_success_url()
        # The admin would send a member who isn't staff straight back here.
        turned_away = url.startswith(reverse("admin:index")) and not self.request.user.is_staff
        return reverse("home") if turned_away else url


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
