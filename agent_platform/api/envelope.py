"""The envelope of every API reply: `{code, data, msg}`, and `error` too in a failure."""

import json
from typing import Any

from django.http import HttpResponse
from django.utils.functional import Promise
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from rest_framework.renderers import BaseRenderer

from agent_platform import surrogates
from agent_platform.errors import PlatformError


def success(data: Any = None) -> HttpResponse:
    return HttpResponse(enveloped(data), content_type="application/json")


def failure(error: PlatformError) -> HttpResponse:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    return HttpResponse(
        enveloped_error(error), content_type="application/json", status=error.status, headers=headers
    )


def enveloped(data: Any) -> bytes:
    """Return a success as one line of JSON, for a reply's body or a server-sent event's `data:`."""
    return encode({"code": 0, "data": data, "msg": ""})


def enveloped_error(error: PlatformError) -> bytes:
    return encode({"code": error.status, "error": error.code, "data": error.data, "msg": error.message})


class EnvelopeRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None
    ) -> bytes:
        return enveloped(data)


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)
    return surrogates.escape(text).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    return str(value) if isinstance(value, Promise) else to_jsonable_python(value)
