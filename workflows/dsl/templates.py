"""`{{$.a.b}}` placeholders. What a placeholder brings in is never expanded again."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.i18n import gettext as _
from workflows.dsl import paths
from workflows.dsl.paths import Path, State

_PLACEHOLDER = re.compile(rf"\{{\{{\s*({paths.PATTERN})\s*(?:(\?)\s*)?\}}\}}")
_ATTEMPT = re.compile(r"\{\{\s*\$[^}]{0,60}\}{0,2}")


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
    parts: list[str | Placeholder] = []
    position = 0
    for match in _PLACEHOLDER.finditer(text):
        parts += text[position : match.start()], Placeholder(paths.parse(match[1]), bool(match[2]))
        position = match.end()
    return tuple(part for part in (*parts, text[position:]) if part)


def resolve(template: Any, state: State) -> Any:
    """Fill in the placeholders at any depth. A string that is exactly one keeps the value's type."""
    if isinstance(template, dict):
        return {text(key, state): resolve(value, state) for key, value in template.items()}
    if isinstance(template, list):
        return [resolve(item, state) for item in template]
    if not isinstance(template, str) or "{{" not in template:
        return template
    placeholder = whole(template)
    return placeholder.value(state) if placeholder else text(template, state)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)


def text(template: str, state: State, insert: Callable[[Any, Path], str] | None = None) -> str:
    """The template as text. `insert` words each value, where plain text or JSON won't do."""
    if "{{" not in template:
        return template
    pieces = []
    for part in split(template):
        if isinstance(part, str):
            pieces.append(part)
        elif (value := part.value(state)) is not None or not part.optional:
            pieces.append(insert(value, part.path) if insert else as_text(value))
    return "".join(pieces)


def url(template: str, state: State) -> str:
    """The template as a URL, in which a value after the start cannot add a segment or a parameter."""
    result = ""
    for position, part in enumerate(split(template)):
        if isinstance(part, str):
            result += part
            continue
        value = part.value(state)
        piece = "" if value is None and part.optional else as_text(value)
        if piece in (".", "..") and result.endswith("/") and "?" not in result:
            raise PlatformError(
                "WORKFLOW_TEMPLATE_INVALID",
                _('%(path)s is "%(value)s", which would lead the URL to another folder.')
                % {"path": paths.show(part.path), "value": piece},
            )
        result += quote(piece, safe="", errors="backslashreplace") if position else piece
    return result


def whole(template: Any) -> Placeholder | None:
    """The placeholder, if the template is exactly one."""
    parts = split(template) if isinstance(template, str) else ()
    return parts[0] if len(parts) == 1 and isinstance(parts[0], Placeholder) else None


def strings(template: Any, place: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each string that may hold a placeholder, with its place in the template."""
    if isinstance(template, dict):
        for key, value in template.items():
            yield from strings(key, (*place, key))
            yield from strings(value, (*place, key))
    elif isinstance(template, list):
        for index, item in enumerate(template):
            yield from strings(item, (*place, index))
    elif isinstance(template, str) and "{{" in template:
        yield place, template


def placeholders(template: Any, place: Path = ()) -> Iterator[tuple[Path, Placeholder]]:
    for where, string in strings(template, place):
        yield from ((where, part) for part in split(string) if isinstance(part, Placeholder))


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
