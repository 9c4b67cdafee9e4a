"""The bytes of a request's body: text, JSON or a form, in the charset that its Content-Type names."""

import codecs
import re
from collections.abc import Mapping
from email.message import Message
from typing import Any, NamedTuple, Self
from urllib.parse import quote_plus

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.guards import jsontext
from agent_platform.guards.outbound import invalid_request

FORM, JSON, TEXT = "application/x-www-form-urlencoded", "application/json", "text/plain; charset=utf-8"

_XML_CHARSET = re.compile(r"""<\?xml[^>]{0,100}encoding\s*=\s*["']([\w.-]+)""")
# Python has these among its codecs, and punycode takes quadratic time.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape"}


class ContentType(NamedTuple):
    name: str = ""
    """As in `text/csv`. It is empty where no header gives one."""
    charset: str = ""
    boundary: str = ""

    @classmethod
    def of(cls, headers: Mapping[str, Any]) -> Self:
        if (value := content_type_in(headers)) is None:
            return cls()
        parsed = Message()
        parsed["content-type"] = jsontext.as_text(value)
        return cls(parsed.get_content_type(), parsed.get_content_charset(""), parsed.get_boundary(""))


def content_type_in(headers: Mapping[str, Any]) -> Any:
    """Return the Content-Type that is sent, which is the last however it is spelt, or None."""
    values = [
        value for name, value in headers.items() if name.lower() == "content-type" and value is not None
    ]
    return values[-1] if values else None


def text_content(text: str, content_type: ContentType) -> bytes:
    declared = _XML_CHARSET.match(text) if content_type.name.endswith("xml") else None
    return _encoded(text, content_type.charset or (declared[1] if declared else ""))


def json_content(value: Any, what: str, content_type: ContentType) -> bytes:
    if content_type.name == FORM:
        raise invalid_request(
            _("The Content-Type names a form, and the body is JSON. Give the fields in form.")
        )
    if content_type.name.startswith("multipart/") or content_type.name.endswith(("/xml", "+xml")):
        message = _("The Content-Type says %(type)s, and the body is JSON. Remove or change the header.")
        raise invalid_request(message % {"type": content_type.name[:100]})
    limits = {"max_bytes": settings.AGENT_MAX_VALUE_BYTES, "max_depth": settings.AGENT_MAX_JSON_DEPTH}
    return _encoded(jsontext.checked_dumps(value, what, **limits), content_type.charset)


def form_content(fields: Mapping[str, Any], content_type: ContentType) -> bytes:
    if content_type.name not in ("", FORM):
        message = _("A form is sent as %(form)s, and the Content-Type says %(type)s. Remove the header.")
        raise invalid_request(message % {"form": FORM, "type": content_type.name[:100]})
    encoded = ("=".join(form_encoded(text, content_type.charset) for text in pair) for pair in pairs(fields))
    return "&".join(encoded).encode()


def pairs(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the names and values of a form or a query. A list repeats the name, and null leaves it out."""
    return [
        (name, jsontext.as_text(item))
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]


def form_encoded(text: str, charset: str) -> str:
    return quote_plus(_encoded(text, charset))


def _encoded(text: str, charset: str) -> bytes:
    """Encode by the very charset that is named: a server need not read ISO-8859-1 as a browser would."""
    try:
        if charset and codecs.lookup(charset).name in _NOT_CHARSETS:
            raise LookupError
        return text.encode(charset or "utf-8")
    except UnicodeEncodeError as error:
        character = text[error.start]
        if surrogates.found_in(character):
            message = _("The body holds half of a surrogate pair, which no charset can carry. Remove it.")
        else:
            message = _(
                "The body holds %(character)r, which %(charset)s cannot carry. "
                "Remove it, or name another charset in the Content-Type, such as UTF-8."
            ) % {"character": character, "charset": charset.upper()}
    except (LookupError, ValueError):
        message = _("There is no charset named %(charset)r. Name one such as UTF-8, GBK or ISO-8859-1.")
        message %= {"charset": charset[:100]}
    raise invalid_request(message)
