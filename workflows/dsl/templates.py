"""Finds and fills in `{{$.a.b}}` placeholders. A value that one brings in is never expanded again."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.i18n import gettext as _
from workflows.dsl import paths
from workflows.dsl.paths import Path, State

_PLACEHOLDER = re.compile(rf"\{{\{{\s*({paths.PATTERN})\s*(?:(\?)\s*)?\}}\}}")
_ATTEMPT = re.compile(r"\{\{\s*\$[^}]{0,60}\}{0,2}")
_BARE_ATTEMPT = re.compile(rf"\{{\{{\s*({paths.NAME})[^}}]{{0,60}}\}}{{0,2}}")

max_bytes: Callable[[], int] = lambda: sys.maxsize  # noqa: E731
"""The limit on a value. The app sets it, as this package cannot read Django's settings."""


@dataclass(frozen=True, slots=True)
class Placeholder:
    path: Path
    optional: bool

    def value(self, state: State) -> Any:
        if not self.optional:
            return paths.read(state, self.path)
        value = paths.find(state, self.path)
        return None if value is paths.MISSING else value


@lru_cache(maxsize=4096)
def split(text: str) -> tuple[str | Placeholder, ...]:
    """Split a text into its literal parts and its placeholders."""
    parts: list[str | Placeholder] = []
    position = 0
    for match in _PLACEHOLDER.finditer(text):
        parts += text[position : match.start()], Placeholder(paths.parse(match[1]), bool(match[2]))
        position = match.end()
    return tuple(part for part in (*parts, text[position:]) if part)


def resolve(template: Any, state: State) -> Any:
    """Fill in the placeholders at any depth. A string that is exactly one keeps the value's type."""
    check_growth(template, state)
    return resolve_part(template, state)


def check_growth(template: Any, state: State) -> None:
    """Refuse to multiply a value past the limit, before the memory for that is spent."""
    found = _all_placeholders(template, [])
    if len(found) < 2 or len({each.path[0] for each in found}) == len(found):
        return
    size, what, limit = 0, _("The template, once filled in,"), max_bytes()
    for each in found:
        if (value := paths.find(state, each.path)) is not paths.MISSING:
            size += len(jsontext.as_text(value))
            jsontext.check_size(size, what, limit)


def _all_placeholders(template: Any, found: list[Placeholder]) -> list[Placeholder]:
    """List a template's placeholders. It is quicker than `placeholders`, which keeps track of places."""
    if isinstance(template, str):
        if "{{" in template:
            found += [part for part in split(template) if not isinstance(part, str)]
    elif isinstance(template, dict | list):
        for item in (*template, *template.values()) if isinstance(template, dict) else template:
            _all_placeholders(item, found)
    return found


def resolve_part(template: Any, state: State) -> Any:
    """Do `resolve` for a template that has passed `check_growth`, by itself or within a larger one."""
    if isinstance(template, dict):
        return {_text(key, state): resolve_part(value, state) for key, value in template.items()}
    if isinstance(template, list):
        return [resolve_part(item, state) for item in template]
    if not isinstance(template, str) or "{{" not in template:
        return template
    placeholder = whole(template)
    return placeholder.value(state) if placeholder else _text(template, state)


def text(template: str, state: State, insert: Callable[[Any, Path], str] | None = None) -> str:
    """Fill in a template as text. `insert` words each value, where plain text or JSON won't do."""
    if "{{" not in template:
        return template
    check_growth(template, state)
    return _text(template, state, insert)


def _text(template: str, state: State, insert: Callable[[Any, Path], str] | None = None) -> str:
    if "{{" not in template:
        return template
    pieces = []
    for part in split(template):
        if isinstance(part, str):
            pieces.append(part)
        elif (value := part.value(state)) is not None or not part.optional:
            pieces.append(insert(value, part.path) if insert else jsontext.as_text(value))
    return "".join(pieces)


def url(template: str, state: State) -> str:
    """Fill in a template as a URL, in which a value after the start cannot add a segment or a parameter."""
    check_growth(template, state)
    result = ""
    for position, part in enumerate(split(template)):
        if isinstance(part, str):
            result += part
            continue
        value = part.value(state)
        piece = "" if value is None and part.optional else jsontext.as_text(value)
        if piece in (".", "..") and result.endswith("/") and "?" not in result:
            raise PlatformError(
                "WORKFLOW_TEMPLATE_INVALID",
                _('%(path)s is "%(value)s", which would lead the URL to another folder.')
                % {"path": paths.show(part.path), "value": piece},
            )
        result += quote(surrogates.escape(piece), safe="") if position else piece
    return result


def whole(template: Any) -> Placeholder | None:
    """Return the placeholder, if the template is exactly one."""
    parts = split(template) if isinstance(template, str) else ()
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Placeholder) else None


def strings(template: Any, place: Path = ()) -> Iterator[tuple[Path, str]]:
    """Yield each string that may hold a placeholder, with its place in the template."""
    if isinstance(template, str):
        if "{{" in template:
            yield place, template
    elif isinstance(template, dict | list):
        for key, value in template.items() if isinstance(template, dict) else enumerate(template):
            if type(key) is str and "{{" in key:
                yield (*place, key), key
            # Most values are plain text, which is not worth a generator of its own.
            if type(value) is not str or "{{" in value:
                yield from strings(value, (*place, key))


def placeholders(template: Any, place: Path = ()) -> Iterator[tuple[Path, Placeholder]]:
    """Yield each placeholder at any depth, with its place in the template."""
    for where, string in strings(template, place):
        for part in split(string):
            if isinstance(part, Placeholder):
                yield where, part


def lookalikes(template: Any, place: Path) -> Iterator[tuple[Path, str, str]]:
    """Yield the place, first name and text of whatever starts like a placeholder without `$.` and is none."""
    for where, string in strings(template, place):
        for part in split(string):
            if isinstance(part, str) and "{{" in part:
                yield from ((where, found[1], found[0]) for found in _BARE_ATTEMPT.finditer(part))


def check(template: Any) -> Any:
    """Refuse what starts like a placeholder and isn't one, since it would be sent on as it stands."""
    for _place, string in strings(template):
        for part in split(string):
            if isinstance(part, str) and (attempt := _ATTEMPT.search(part)):
                raise ValueError(
                    _(
                        "%(text)s is not a placeholder. One holds a path alone, like {{$.a.b[0]}}; "
                        "compute in a script."
                    )
                    % {"text": attempt[0]}
                )
    return template
