"""Reads the body of an HTTP reply, as JSON or text."""

import re
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import charsets, jsontext
from agent_platform.guards.transport import Reply


def read_body(reply: Reply) -> Any:
    """Return the body, parsed if it is JSON. Fail if it is not text, or is too large or too deep."""
    return parsed_body(reply.read(), reply.headers.get("content-type", ""), reply.name)


def parsed_body(content: bytes, content_type: str, what: jsontext.Name) -> Any:
    try:
        text = _text(content, content_type)
    except (ValueError, LookupError):
        raise PlatformError(
            "OUTBOUND_REPLY_NOT_TEXT",
            _("%(what)s is not text in UTF-8, or in the charset that it names.") % {"what": what},
            status=502,
        ) from None
    if "json" in content_type.lower() or re.match(r"\s*[{\[]", text):
        try:
            return jsontext.loads(text, what, max_depth=settings.AGENT_MAX_JSON_DEPTH)
        except PlatformError as error:
            if error.code != "JSON_INVALID":
                raise
    return text


def _text(content: bytes, content_type: str) -> str:
    from w3lib import encoding

    # Given no charset, w3lib would guess one, or believe a <meta> that some JSON only quotes.
    named = encoding.http_content_type_encoding(content_type)
    if not named and re.match(rb"\s*<", content):
        named = encoding.html_body_declared_encoding(content)
    return charsets.decode(content, named or "utf-8")
