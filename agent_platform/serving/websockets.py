"""Gathers the apps' WebSocket routes behind an origin check, a bound on their number and the session."""

from functools import partial
from importlib import import_module
from io import BytesIO
from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.middleware import BaseMiddleware
from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from django.apps import apps
from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.http.request import split_domain_port, validate_host
from django.urls import re_path
from django.utils.module_loading import module_has_submodule

from agent_platform.api import callers, turns
from agent_platform.api.early_refusals import header_list, refusal
from agent_platform.fair_share import Share, charged_to
from agent_platform.serving import places
from agent_platform.serving.places import Place

_deny = WebsocketDenier.as_asgi()


def websocket_routes() -> list[Any]:
    return [
        route
        for app in apps.get_app_configs()
        if module_has_submodule(app.module, "routing")
        for route in getattr(import_module(f"{app.name}.routing"), "websocket_urlpatterns", [])
    ]


def websocket_application() -> Any:
    return OriginCheck(Admission(AuthMiddlewareStack(URLRouter([*websocket_routes(), re_path("", _deny)]))))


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


class Admission(BaseMiddleware):
    """Has each socket hold a place in its tenant's share, and refuses the handshake if there is none."""

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        # The handshake is a GET, but no middleware has seen it.
        request, place = ASGIRequest({**scope, "method": "GET"}, BytesIO()), Place(scope)
        try:
            if place.take(share := callers.recognise(request)):
                with charged_to(share):
                    proven = await turns.run(partial(callers.authenticate, request))
                share = proven or Share(None, "socket")
            if place.take(share):
                with charged_to(share):
                    await self.inner(scope, receive, send)
            else:
                await _refuse(refusal(places.too_many(share), "/ws/"), send)
        finally:
            place.leave()


async def _refuse(response: HttpResponse, send: Any) -> None:
    start = {"status": response.status_code, "headers": header_list(response)}
    await send({"type": "websocket.http.response.start", **start})
    await send({"type": "websocket.http.response.body", "body": response.content})
