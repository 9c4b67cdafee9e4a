"""Gathers the apps' WebSocket routes behind an origin check and the session."""

from importlib import import_module
from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.middleware import BaseMiddleware
from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from django.apps import apps
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.urls import re_path
from django.utils.module_loading import module_has_submodule

_deny = WebsocketDenier.as_asgi()


def websocket_routes() -> list[Any]:
    return [
        route
        for app in apps.get_app_configs()
        if module_has_submodule(app.module, "routing")
        for route in getattr(import_module(f"{app.name}.routing"), "websocket_urlpatterns", [])
    ]


def websocket_application() -> Any:
    return OriginCheck(AuthMiddlewareStack(URLRouter([*websocket_routes(), re_path("", _deny)])))


class OriginCheck(BaseMiddleware):
    """Admits our own pages, and clients that name no origin, which a browser always does.

    Channels' own check compares with ALLOWED_HOSTS, which admits any port, or with `*` any site.
    """

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        headers = {name: value.decode("latin-1").lower() for name, value in scope["headers"]}
        host, origin = headers.get(b"host", ""), headers.get(b"origin")
        ours = (None, f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)
        admitted = origin in ours and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        await (self.inner if admitted else _deny)(scope, receive, send)
