"""Answer questions about a script's code without running it. Each script is parsed once.

`parsing` makes the tree and `scopes` resolves its names, for `reads`, `state_lookups` and `array_uses`.
Where they are unsure, the script counts as reading the whole state, and no finding is made of it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from workflows.dsl.paths import Path
from workflows.scripts.javascript.array_uses import array_uses
from workflows.scripts.javascript.parsing import NAMES, SyntaxNode, Unsure, parse
from workflows.scripts.javascript.reads import possible_reads
from workflows.scripts.javascript.scopes import Scopes
from workflows.scripts.javascript.state_lookups import certain_lookups, needed_globals

MAX_LOOKUPS = 20
"""The most names that `looked_up` lists for one script."""

# The files of apis/, each with the words by which a script shows that it needs that file.
_APIS = {
    "binary": {"Buffer", "crypto", "require", "TextDecoder", "TextEncoder"},
    "intl": {"Intl", "localeCompare", "toLocale"},
    "url": {"URL", "URLSearchParams"},
}
_WORD = re.compile(r"toLocale|\w+")


@dataclass(frozen=True, slots=True)
class _Summary:
    """The conclusions about one script. The defaults are the safe ones, for a script that defies analysis."""

    paths: tuple[Path, ...] | None = None
    names: frozenset[str] | None = None
    lookups: tuple[str, ...] = ()
    needed_globals: frozenset[str] = frozenset()
    array_uses: Mapping[str, str] = field(default_factory=dict)
    apis: tuple[str, ...] = tuple(_APIS)
    throws_null: bool = False


def paths_read(code: str) -> tuple[Path, ...] | None:
    """Return the paths that the code may read, such as `("rows", 0, "id")`, or None for the whole state."""
    return _summary(code).paths


def names_read(code: str) -> frozenset[str] | None:
    """Return the variables that the code may read, or None for the whole state."""
    return _summary(code).names


def looked_up(code: str, ignoring: Callable[[str], bool] = lambda _name: False) -> list[str]:
    """List the variables that the code surely takes from `state`, other than those that it puts there."""
    return list(islice((name for name in _summary(code).lookups if not ignoring(name)), MAX_LOOKUPS))


def undeclared(code: str, names: Iterable[str]) -> list[str]:
    """List those of the names that the code uses as globals. `require("crypto")` does not count."""
    return [name for name in names if name in _summary(code).needed_globals]


def array_use(code: str, variable: str) -> str | None:
    """Return the first piece of the code that treats this variable of the state as an array, if any."""
    return _summary(code).array_uses.get(variable)


def apis_needed(code: str) -> tuple[str, ...]:
    """Return the files of apis/ that must be loaded before the code runs."""
    return _summary(code).apis


def throws_null(code: str) -> bool:
    """Tell whether the code has a `throw null`. The engine throws null itself when it is out of memory."""
    return _summary(code).throws_null


@lru_cache(maxsize=4096)
def _summary(code: str) -> _Summary:
    try:
        with parse(code) as nodes:
            scopes, words = Scopes(nodes[0]), _words(nodes)
            paths = possible_reads(scopes)
            return _Summary(
                paths=paths,
                names=None if paths is None else frozenset(str(path[0]) for path in paths),
                lookups=certain_lookups(scopes),
                needed_globals=needed_globals(scopes),
                array_uses={} if "isArray" in words else array_uses(scopes, nodes[0].source),
                apis=tuple(api for api, names in _APIS.items() if not names.isdisjoint(words)),
                throws_null=any(
                    node.type == "null" and node.parent.type == "throw_statement" for node in nodes
                ),
            )
    except Unsure:
        return _Summary()


def _words(nodes: list[SyntaxNode]) -> set[str]:
    """Return the words of the names and the strings, since `globalThis["URL"]` names an API too."""
    names = [node.name for node in nodes if node.type in NAMES or node.type == "property_identifier"]
    strings = [node.text for node in nodes if node.type == "string_fragment"]
    return set(_WORD.findall(" ".join(names + strings)))
