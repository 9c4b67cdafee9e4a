"""Which variables a script surely looks up in `state`.

`names_read` may name too many, which is safe for choosing what a script is sent. A finding must be no false
alarm, so this errs the other way. Patterns find the mentions, and the engine says which of them are code.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from workflows.scripts.javascript.reads import NAME
from workflows.scripts.javascript.syntax import syntax_error
from workflows.scripts.javascript.uses import masked, undeclared

MAX_CHECKED = 20
"""The names of one script that are put to the engine. Each takes a parse."""

_BUILT_IN = {"__proto__", "constructor", "hasOwnProperty", "propertyIsEnumerable", "toString", "valueOf"}
_ALIAS = re.compile(rf"\b(?:const|let|var)\s++({NAME})\s*+=\s*+state[ \t]*+(?:;|\r?\n(?!\s*+[.?\[]))")
_MEMBER = re.compile(
    rf"""(?P<value>{NAME})
    (?= \s*+ (?P<member> \??\.\s*+(?P<key>{NAME})
          | (?:\?\.)?\s*+\[\s*+["'`](?P<quoted>{NAME})["'`]\s*+\] | \[[^\[\]]*+\] )
        (?P<assigned> \s*+(?:\?\?|\|\|)?=(?!=) )? )?""",
    re.VERBOSE,
)
_DESTRUCTURED = re.compile(
    rf"\{{(?P<keys>(?:[^{{}}]|\{{[^{{}}]*+\}})*+)\}}\s*+=\s*+(?P<value>{NAME})(?!\s*+(?:[.\[(]|\?\.))"
)
_NOT_A_KEY = re.compile(r"""//.*+|/\*[\s\S]*?(?:\*/|$)|(["'`]).*?\1|\{[^{}]*+\}|\[[^\[\]]*+\]|\([^()]*+\)""")
_KEY = re.compile(rf"(?:^|,)\s*+({NAME})\s*+(?=[:=,]|$)")
_EXTENDED = re.compile(r"\bObject\s*+\.\s*+(?:assign|definePropert\w++)\s*+\(\s*+state\s*+,")


def looked_up(code: str, ignoring: Callable[[str], bool] = lambda _name: False) -> list[str]:
    """List the variables that the code takes from `state`, other than those that it puts there itself.

    Nothing is listed if the code doesn't parse, has a `state` of its own, or adds keys that it computes.
    """
    aliases = {each[1]: each for each in _ALIAS.finditer(code)}
    mentions: dict[str, list[re.Match[str]]] = defaultdict(list)
    assigned = set()
    for name, mention in _mentions(code, {"state", *aliases}):
        if mention.groupdict().get("assigned"):
            assigned.add(name)
        elif name and name not in _BUILT_IN:
            mentions[name].append(mention)
    names = [name for name in mentions if name not in assigned and not ignoring(name)][:MAX_CHECKED]
    if not names or None in assigned or _EXTENDED.search(code):
        return []
    if syntax_error(code) or not undeclared(code, ["state"]):
        return []
    holders = {"state"} | {name for name in list(aliases)[:MAX_CHECKED] if _is_only(code, aliases[name])}
    own = {name: [each for each in mentions[name] if each["value"] in holders] for name in names}
    return [name for name in names if own[name] and syntax_error(masked(code, own[name]))]


def _mentions(code: str, holders: set[str]) -> Iterator[tuple[str | None, re.Match[str]]]:
    """Yield each key that is named on one of the holders. A computed key is None."""
    for each in _MEMBER.finditer(code):
        if each["member"] and each["value"] in holders:
            yield each["key"] or each["quoted"], each
    for each in _DESTRUCTURED.finditer(code):
        if each["value"] in holders:
            yield from ((key, each) for key in _KEY.findall(_NOT_A_KEY.sub("", each["keys"])))


def _is_only(code: str, declaration: re.Match[str]) -> bool:
    """Tell whether nothing else declares or assigns the name that this declares."""
    rest = f"{code[: declaration.start()]};{code[declaration.end() :]}"
    return bool(undeclared(rest, [declaration[1]]))
