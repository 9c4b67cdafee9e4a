from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.i18n import set_language

from agent_platform.tenancy import views

urlpatterns = [
    path("login/", views.LoginView.as_view(), name="login"),
    path("admin/login/", views.LoginView.as_view()),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", views.PasswordView.as_view(), name="password"),
    path("language/", set_language, name="set_language"),
]
