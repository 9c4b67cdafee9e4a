"""A delivery's body and headers, as a run receives them."""

import re
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler, TemporaryFileUploadHandler
from django.http import HttpRequest
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext

_CREDENTIAL = re.compile(
    r"authorization|\bauth\b|cookie|credential|hmac|jwt|password|secret|signature|token|(api|access)-?key"
)


def read_body(request: HttpRequest) -> bytes:
    limit = settings.AGENT_MAX_WEBHOOK_BYTES
    body = request.read(limit + 1)
    jsontext.check_size(len(body), _("The request body"), limit)
    return body


def headers_of(request: HttpRequest) -> dict[str, str]:
    headers = {name.lower(): value for name, value in request.headers.items()}
    return {name: value for name, value in headers.items() if not _CREDENTIAL.search(name)}


def parse(request: HttpRequest, body: bytes) -> Any:
    media_type, charset = request.content_type or "", request.encoding or "utf-8"
    if not body.strip():
        return {}
    try:
        if media_type == "multipart/form-data":
            return _multipart(request, body, charset)
        return _text(body.decode(charset), media_type, charset)
    except (UnicodeError, LookupError):
        message = _("The request body is not %(charset)s text. Name its charset in Content-Type.")
        raise PlatformError("WEBHOOK_BODY_INVALID", message % {"charset": charset}) from None
    except (MultiPartParserError, SuspiciousOperation) as error:
        message = _("The request body cannot be read as a form: %(cause)s") % {"cause": error}
        raise PlatformError("WEBHOOK_BODY_INVALID", message) from None


def _text(text: str, media_type: str, charset: str) -> Any:
    try:
        return jsontext.loads(text, _("The request body"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
    except PlatformError as error:
        if error.code != "JSON_INVALID" or media_type.endswith(("/json", "+json")):
            raise
    if media_type == "application/x-www-form-urlencoded":
        return _as_object(parse_qs(text, keep_blank_values=True, encoding=charset, errors="strict").items())
    return {"raw": text}


def _multipart(request: HttpRequest, body: bytes, charset: str) -> dict[str, Any]:
    # A chunked body declares no length.
    meta = {**request.META, "CONTENT_LENGTH": len(body)}
    handlers = [MemoryFileUploadHandler(), TemporaryFileUploadHandler()]
    fields, files = MultiPartParser(meta, BytesIO(body), handlers, charset).parse()
    values: dict[str, list[Any]] = dict(fields.lists())
    for name, uploads in files.lists():
        values.setdefault(name, []).extend(map(_file, uploads))
    if not values:
        raise MultiPartParserError(_("It has no part with the boundary that Content-Type names."))
    return _as_object(values.items())


def _file(upload: Any) -> dict[str, Any]:
    with upload:
        content = b64encode(upload.read()).decode()
    return {"filename": upload.name, "contentType": upload.content_type, "base64": content}


def _as_object(fields: Iterable[tuple[str, list[Any]]]) -> dict[str, Any]:
    return {name: values[0] if len(values) == 1 else values for name, values in fields}
