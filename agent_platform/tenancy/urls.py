from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from agent_platform.pages import with_content_policy
from agent_platform.tenancy import views

_login = with_content_policy(views.LoginView.as_view())
_password = with_content_policy(views.PasswordView.as_view())

urlpatterns = [
    path("login/", _login, name="login"),
    path("admin/login/", _login),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", _password, name="password"),
    path("admin/password_change/", _password),
    path("time-zone/", views.time_zone, name="time_zone"),
    path("language/", set_language, name="set_language"),
]
