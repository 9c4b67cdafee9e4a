"""The platform's own routes, and those of each of its apps and plug-ins that has a `urls` module."""

from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.urls import include, path, re_path
from django.utils.module_loading import module_has_submodule
from drf_spectacular.views import SpectacularJSONAPIView

from agent_platform import failure_pages
from agent_platform.api import errors, health
from agent_platform.api.openapi import DocsView
from agent_platform.api.static import static_file
from agent_platform.pages import with_content_policy

_app_routes = [
    path("", include(f"{app.name}.urls"))
    for app in apps.get_app_configs()
    if app.name not in ("agent_platform", *settings.LIBRARY_APPS) and module_has_submodule(app.module, "urls")
]

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", health.metrics),
    re_path("^static/", static_file),
    path("agent/schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("agent/docs", with_content_policy(DocsView.as_view()), name="api-docs"),
    *_app_routes,
    path("admin/", admin.site.urls),
    re_path("^agent/", errors.unknown_route),
]

handler400 = failure_pages.bad_request
handler403 = failure_pages.forbidden
handler404 = failure_pages.not_found
handler500 = failure_pages.server_error
