"""An interface's URL and headers, in which `{{name}}` is a parameter and `{{secret:NAME}}` a secret.

A template is filled in one pass, so nothing that a value holds is ever read as a placeholder.
"""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from django.utils.translation import gettext as _

from agent_platform.guards import outbound
from agent_platform.guards.outbound import invalid_request
from tools.http.calls import check_holds_secret, utf8

SECRET = "secret:"
_PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
_ORIGIN = re.compile(r"[^/?#]*(//[^/?#]*)?")
# A segment ends at a slash, and the path at a question mark, outside any placeholder.
_SEGMENT = re.compile(r"/((?:\{\{[^{}]*\}\}|[^/?])*)")


def names(templates: Iterable[str]) -> list[str]:
    """Return the names in the placeholders. A secret's name keeps its `secret:` prefix."""
    return list(dict.fromkeys(_name(found) for each in templates for found in _PLACEHOLDER.finditer(each)))


def host_of(url: str) -> str:
    origin = _origin(url)
    if "{" in origin:
        raise invalid_request(_("Write out the scheme, host and port. Placeholders can come after them."))
    return outbound.parse_url(origin).host


def check_url(url: str) -> None:
    host_of(url)
    plain = _without_placeholders(url)
    if "#" in plain:
        raise invalid_request(_("What follows # is never sent. Remove it, or write it as %23."))
    if "{" in plain or "}" in plain:
        raise invalid_request(_("A placeholder has two braces on each side, as in {{id}}."))
    outbound.parse_url(plain)


def check_header(name: str, template: str) -> None:
    outbound.header_value(name, _without_placeholders(template))
    if any(each.startswith(SECRET) for each in names([template])):
        check_holds_secret(name)


def fill(template: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values[_name(found)], template)


def fill_url(url: str, values: Mapping[str, str]) -> str:
    values = {name: encoded(values[name], name) for name in names([url])}
    position = len(_origin(url))
    while segment := _SEGMENT.match(url, position):
        # No encoding hides these from a server, and `/orders/{{id}}` would become `/orders/` or `/`.
        if (used := names([segment[1]])) and fill(segment[1], values) in ("", ".", ".."):
            message = _("%(name)s is part of the URL's path, so it cannot be empty, one dot or two dots.")
            raise invalid_request(message % {"name": used[0]})
        position = segment.end()
    return fill(url, values)


def encoded(value: str, name: str) -> str:
    return quote(utf8(value, name), safe="")


def _origin(url: str) -> str:
    return url[: next(_ORIGIN.finditer(url)).end()]


def _name(found: re.Match[str]) -> str:
    name = found[1].strip()
    return SECRET + name.removeprefix(SECRET).strip() if name.startswith(SECRET) else name


def _without_placeholders(template: str) -> str:
    for name in names([template]):
        if not re.fullmatch(rf"[\w-]+|{SECRET}.+", name):
            message = _(
                "{{%(name)s}} is neither a parameter, as in {{id}}, nor a secret, as in {{secret:crm}}."
            )
            raise invalid_request(message % {"name": name})
    return _PLACEHOLDER.sub("x", template)
