"""Makes the API read and answer only JSON."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser

from agent_platform.guards import jsontext


def read_json(request: HttpRequest) -> Any:
    """Return the request's parsed body, within the limits. An empty body is an empty object."""
    what, limit = _("The request body"), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    declared = request.headers.get("Content-Length", "")
    if declared.isdecimal():
        jsontext.check_size(int(declared), what, limit)
    media_type = request.content_type or ""
    is_json = media_type == "application/json" or media_type.endswith("+json")
    if not is_json and declared not in ("", "0"):
        raise UnsupportedMediaType(media_type)
    # A chunked body declares no length.
    body = request.read(limit + 1)
    jsontext.check_size(len(body), what, limit)
    if not body:
        return {}
    if not is_json:
        raise UnsupportedMediaType(media_type)
    return jsontext.loads(body, what, max_depth=settings.AGENT_MAX_JSON_DEPTH)


class JSONParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: Any, media_type: str | None = None, parser_context: Any = None) -> Any:
        return read_json(parser_context["request"]._request)


class AnyAccept(DefaultContentNegotiation):
    """Ignores Accept, so a client that asks for `text/event-stream` gets a failure in JSON, never 406."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
