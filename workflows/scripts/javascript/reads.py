"""Find all that a script may read from `state`. There may be too many paths, but never too few."""

from workflows.dsl.paths import Path
from workflows.scripts.javascript.parsing import SyntaxNode
from workflows.scripts.javascript.scopes import Scopes
from workflows.scripts.javascript.value_uses import INHERITED, destructured_from, is_called, member_of


def possible_reads(scopes: Scopes) -> tuple[Path, ...] | None:
    """Return the paths that the script takes from `state`, or None if it uses `state` in any other way."""
    paths: list[Path] = []
    for reference in scopes.state.references:
        if (accesses := destructured_from(reference)) is None:
            paths.append(_path_from(reference))
        else:
            paths += (() if key is None or key in INHERITED else (str(key),) for key, _target in accesses)
    return tuple(dict.fromkeys(paths)) if all(paths) else None


def _path_from(value: SyntaxNode) -> Path:
    """Follow `state.a[0].b` as far as its keys are written out. The empty path is the whole state."""
    keys: list[str | int] = []
    # A method gets its whole object as `this`.
    while (member := member_of(value)) and not is_called(member.node):
        if member.key is None or member.key in INHERITED:
            break
        keys.append(member.key if keys else str(member.key))
        value = member.node
    return tuple(keys)
