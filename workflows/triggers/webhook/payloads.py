"""Parses a delivery's body into a run's payload: whole, or refused with the cause."""

import quopri
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from django.conf import settings
from django.http import HttpRequest
from django.utils.http import parse_header_parameters
from django.utils.translation import gettext as _
from multipart import MultipartSegment, PushMultipartParser
from w3lib.encoding import resolve_encoding

from agent_platform.errors import PlatformError
from agent_platform.guards import charsets, jsontext
from tools.http.bodies import FORM

_GZIP_MARK = b"\x1f\x8b"


class _Field(NamedTuple):
    name: str | bytes
    value: bytes | dict[str, str]
    """Text that has yet to be decoded, or a file."""
    charset: str | None = None


def parse(request: HttpRequest, body: bytes) -> Any:
    media_type, parameters = request.content_type or "", request.content_params or {}
    label = parameters.get("charset", "")
    # A label that names no charset at all, such as utf8mb4 or binary, says nothing.
    charset = label if request.encoding or resolve_encoding(label) else "utf-8"
    if not body.strip():
        return {}
    if body.startswith(_GZIP_MARK):
        raise _invalid(_("The request body is compressed. Send it with the header Content-Encoding: gzip."))
    if media_type == "multipart/form-data":
        return _as_object(_multipart(body, parameters.get("boundary", ""), request.encoding), charset)
    text = _decode(body, charset, _("The request body"))
    try:
        return jsontext.loads(text, _("The request body"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
    except PlatformError as error:
        # curl calls anything a form unless it is told otherwise.
        meant = media_type.endswith(("/json", "+json")) or (media_type == FORM and text.lstrip()[:1] == "{")
        if error.code != "JSON_INVALID" or meant:
            raise
    return _as_object(_urlencoded(body), charset) if media_type == FORM else {"raw": text}


def parse_from_github(request: HttpRequest, body: bytes) -> Any:
    """Parse a body, and unwrap the JSON that GitHub by default sends as a form's only field."""
    match request.content_type == FORM, payload := parse(request, body):
        case True, {"payload": str(text), **others} if not others:
            what = _("The field %(name)s") % {"name": "payload"}
            return jsontext.loads(text, what, max_depth=settings.AGENT_MAX_JSON_DEPTH)
    return payload


def _urlencoded(data: bytes) -> list[_Field]:
    # Latin-1 keeps each byte as it is, until the form's own charset is known.
    pairs = parse_qsl(data.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
    return [_Field(name.encode("latin-1"), value.encode("latin-1")) for name, value in pairs]


def _multipart(body: bytes, boundary: str, header_charset: str | None) -> list[_Field]:
    try:
        parser = PushMultipartParser(boundary, header_charset=header_charset or "utf-8")
        fields = [_part(*each) for each in _segments(parser, body)]
    except ValueError as error:
        message = _("The request body cannot be read as a form: %(cause)s")
        raise _invalid(message % {"cause": error.args[0]}) from None
    try:
        parser.close()
    except ValueError:
        message = _("The form has no closing boundary, so it may have been cut off. Send it whole.")
        raise _invalid(message) from None
    return fields


def _segments(parser: PushMultipartParser, body: bytes) -> Iterator[tuple[MultipartSegment, bytes]]:
    for event in parser.parse(body):
        if isinstance(event, MultipartSegment):
            segment, content = event, b""
        elif event is None:
            yield segment, content
        else:
            content += event


def _part(segment: MultipartSegment, content: bytes) -> _Field:
    match segment.header("Content-Transfer-Encoding", "").strip().lower():
        case "base64":
            content = b64decode(b"".join(content.split()), validate=True)
        case "quoted-printable":
            content = quopri.decodestring(content)
    name, filename = segment.name or "", segment.filename
    if "filename*=" in (disposition := segment.header("Content-Disposition")):
        filename = parse_header_parameters(disposition)[1].get("filename")
    # A browser sends a file input that was left empty as a file without a name.
    if filename is None or not (filename or content):
        return _Field(name, content, segment.charset)
    file = {
        "filename": re.split(r"[/\\]", filename)[-1],
        "contentType": segment.content_type or "",
        "base64": b64encode(content).decode(),
    }
    return _Field(name, file)


def _as_object(fields: list[_Field], charset: str) -> dict[str, Any]:
    for name, value, _own in fields:
        # HTML's way for a form to name its charset.
        if name in ("_charset_", b"_charset_") and isinstance(value, bytes) and value:
            charset = value.decode("latin-1")
    values: dict[str, list[Any]] = {}
    of_name, of_value = _("A field's name"), _("The field %(name)s")
    for name, value, own in fields:
        key = name if isinstance(name, str) else _decode(name, charset, of_name)
        what = of_value % {"name": key[:100]}
        values.setdefault(key, []).append(
            _decode(value, own or charset, what) if isinstance(value, bytes) else value
        )
    return {key: each[0] if len(each) == 1 else each for key, each in values.items()}


def _decode(data: bytes, charset: str, what: str) -> str:
    try:
        if resolve_encoding(charset) is None or "ascii" in charset.lower():
            return data.decode(charset)  # Browsers lack the first kind, and read the second as Windows-1252.
        return charsets.decode(data, charset)
    except (ValueError, LookupError):
        message = _("%(what)s is not %(charset)s text. Name its charset in Content-Type.")
        raise _invalid(message % {"what": what, "charset": charset[:50]}) from None


def _invalid(message: str) -> PlatformError:
    return PlatformError("WEBHOOK_BODY_INVALID", message)
