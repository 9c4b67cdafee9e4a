"""The admin site: who may enter it, and the guard around each of its views, a plug-in's too."""

from typing import Any

from django.contrib.admin import ModelAdmin
from django.http import HttpRequest
from django.utils import timezone
from unfold.sites import UnfoldAdminSite

from agent_platform import times
from agent_platform.tenancy.admin_base import TenantAdmin
from agent_platform.tenancy.submissions import acts_once


class AdminSite(UnfoldAdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        """Let in whoever holds a permission that has a page here. Each page still checks its own."""
        user = request.user
        return user.is_active and (
            user.is_staff or any(_has_page(request, pages) for pages in self._registry.values())
        )

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        zone = times.zone_title(timezone.get_current_timezone())
        offset = times.offset_name(timezone.localtime())
        return super().each_context(request) | {"time_zone": zone if zone == offset else f"{zone} ({offset})"}

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """Return the apps that the user may open. Each page asks several times, so a request keeps them."""
        known = vars(request).setdefault("admin_apps", {})
        if app_label not in known:
            known[app_label] = super().get_app_list(request, app_label)
        return known[app_label]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return super().admin_view(acts_once(view), cacheable)


def _has_page(request: HttpRequest, pages: ModelAdmin[Any]) -> bool:
    if isinstance(pages, TenantAdmin):
        return any(pages.can(request, verb) for verb in pages.verbs_with_pages)
    return pages.has_module_permission(request)
