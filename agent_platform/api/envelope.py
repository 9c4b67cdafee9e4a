"""The envelope of every API reply: `{code, data, msg}`, and `error` too in a failure."""

import json
from dataclasses import dataclass
from itertools import chain
from secrets import token_hex
from typing import Any

from django.http import HttpResponse
from django.utils.functional import Promise
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from rest_framework.renderers import BaseRenderer

from agent_platform import surrogates
from agent_platform.api.schemas import Reply
from agent_platform.errors import PlatformError


def success(data: Any = None) -> HttpResponse:
    return HttpResponse(enveloped(data), content_type="application/json")


def failure(error: PlatformError) -> HttpResponse:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    match error.data:
        case {"retryAfter": seconds}:
            headers["Retry-After"] = seconds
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


@dataclass(frozen=True, slots=True)
class Encoded:
    """A result of `encode`, which a larger reply takes in as it is."""

    json: bytes


# Stands for each `Encoded` while the rest is encoded. It is never sent, so no data can hold it.
_MARK = token_hex(16)


def encode(value: Any) -> bytes:
    ready: list[bytes] = []

    def plain(part: Any) -> Any:
        if not isinstance(part, Encoded):
            return _plain(part)
        ready.append(part.json)
        return _MARK

    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=plain)
    encoded = surrogates.escape(text).encode()
    if not ready:
        return encoded
    around = encoded.split(f'"{_MARK}"'.encode())
    return b"".join(chain.from_iterable(zip(around, [*ready, b""], strict=True)))


def _plain(value: Any) -> Any:
    if isinstance(value, Reply):
        return value.for_json()
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    return str(value) if isinstance(value, Promise) else to_jsonable_python(value)
