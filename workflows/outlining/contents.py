"""Templates filled in as far as their values are settled."""

from collections.abc import Callable
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from manifest.outline import Result
from tools.changes import Unknown, is_known
from workflows.dsl import paths, templates
from workflows.dsl.paths import MISSING, Path, State
from workflows.outlining.variables import Fact

Lookup = Callable[[str], list[Fact]]


def unknown(path: Path) -> Unknown:
    return Unknown("{{" + paths.show(path) + "}}")


def at(lookup: Lookup, path: Path) -> Any:
    """The value at a path, which may be or hold Unknown; or MISSING."""
    facts = lookup(str(path[0]))
    if len(facts) != 1:
        return unknown(path)
    value = facts[0].content
    for position, part in enumerate((*path[1:], None), 1):
        if isinstance(value, Result):
            return Result(unknown(path).template, value.step, (*value.path, *path[position:]))
        if isinstance(value, Unknown):
            return unknown(path)
        if part is not None:
            value = paths.find({"": value}, ("", part))
    return value


def filled(template: Any, lookup: Lookup, render: Callable[[str, State], str] = templates.text) -> Any:
    if isinstance(template, list):
        return [filled(item, lookup) for item in template]
    if isinstance(template, dict):
        keys = [_text(key, lookup, templates.text) for key in template]
        if not is_known(keys):
            return Unknown(jsontext.dumps(template))
        return {key: filled(value, lookup) for key, value in zip(keys, template.values(), strict=True)}
    if not isinstance(template, str):
        return template
    if (whole := templates.whole(template)) and render is templates.text:
        value = at(lookup, whole.path)
        return value if value is not MISSING else None if whole.optional else unknown(whole.path)
    return _text(template, lookup, render)


def arguments(template: Any, lookup: Lookup, url_args: frozenset[str]) -> Any:
    args = filled(template, lookup)
    if isinstance(template, dict) and isinstance(args, dict):
        for key in url_args & template.keys():
            args[key] = filled(template[key], lookup, templates.url)
    return args


def _text(template: str, lookup: Lookup, render: Callable[[str, State], str]) -> str | Unknown:
    if "{{" not in template:
        return template
    state, pieces, settled = {}, [], True
    for part in templates.split(template):
        if isinstance(part, str):
            pieces.append(part)
        elif is_known(value := at(lookup, part.path)) and (value is not MISSING or part.optional):
            root = str(part.path[0])
            if (content := lookup(root)[0].content) is not MISSING:
                state[root] = content
            pieces.append("" if value is MISSING else templates.as_text(value))
        else:
            pieces.append(unknown(part.path).template)
            settled = False
    try:
        return render(template, state) if settled else Unknown("".join(pieces))
    except PlatformError:
        return Unknown(template)  # The step will fail on it.
