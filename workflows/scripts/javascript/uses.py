"""What a script does with a name. A pattern finds the mentions, and the engine says which of them are code.

`enum` parses in a comment, a string or a property's name, but not as a variable. Where these cannot tell,
they find nothing.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable

from workflows.scripts.javascript.reads import NAME
from workflows.scripts.javascript.syntax import syntax_error

_ARRAY_MEMBERS = (
    "at|concat|every|filter|find|findIndex|findLast|flat|flatMap|forEach|includes|indexOf|join|length|map|pop"
    "|push|reduce|reverse|shift|slice|some|sort|splice|toSorted|unshift"
)
_WORD = re.compile(rf"(?:(typeof|break|continue)\s++)?({NAME})(\s*+:)?")
# A variable of the state, or a plain name; then perhaps `|| []`.
_VALUE = rf"""(?:state\s*+(?:\??\.\s*+(?P<key>{NAME})|\[["'](?P<quoted>{NAME})["']\])|(?P<plain>{NAME}))"""
_OR_EMPTY = r"\s*+(?:\|\||\?\?)\s*+\[\]"
_MENTION = re.compile(
    rf"""(?P<iterated> \bof\s++\(? | \[\s*+\.\.\. )? (?P<value>{_VALUE})
    (?: (?P<member> (?:{_OR_EMPTY}\s*+\))? \s*+
          (?: \??\.\s*+(?:{_ARRAY_MEMBERS})(?![\w$]) | (?:\?\.)?\[\d++\] ) )
      | (?= (?P<assigned> \s*+=(?!=) ) )
      | (?= (?P<whole> (?:{_OR_EMPTY})? (?: \s*+[;,)\]] | [ \t\r]*+\n\s*+[\w}}] ) ) )
    )?""",
    re.VERBOSE,
)
_ALIAS = re.compile(rf"\b(?:const|let|var)\s++({NAME})\s*+=\s*+(?=state\b)")
_KNOWS_THE_KEYS = re.compile(
    r"""\.\s*+(?:list|total)\b|\[["'](?:list|total)["']\]|\blist\b[^=;\n]{0,80}\}\s*+="""
)


def undeclared(code: str, names: Iterable[str]) -> list[str]:
    """Those of these names that it uses as variables and declares nowhere."""
    used = [name for name in names if name in code and not _parses(_renamed(code, name, "enum"))]
    if not used or not _parses(code):
        return []
    # In strict mode `eval` can be read like any variable, but neither declared nor assigned.
    return [name for name in used if _parses('"use strict";' + _renamed(code, name, "eval"))]


def _renamed(code: str, name: str, new: str) -> str:
    """Labels and `typeof` need no such variable, and are left alone."""
    return _WORD.sub(lambda word: new if word.groups() == (None, name, None) else word[0], code)


def _parses(code: str) -> bool:
    """With `await` allowed, since that is how most people write the calls that a script cannot make."""
    return syntax_error(f"async () => {{{code}\n}}") is None


def array_use(code: str, variable: str) -> str | None:
    """A piece of the code that takes this variable of the state for an array."""
    if "isArray" in code:
        return None
    mentions = list(_MENTION.finditer(code))
    own = [each for each in mentions if variable in (each["key"], each["quoted"])]
    if any(each["assigned"] for each in own):
        return None
    aliases = _aliases(code, own, mentions)
    uses = [
        each
        for each in (*own, *(each for each in mentions if each["plain"] in aliases))
        if each["member"] or (each["iterated"] and each["whole"])
    ]
    if not uses or syntax_error(code) or not syntax_error(masked(code, uses)):
        return None
    first = bisect(
        range(len(uses)), False, key=lambda last: bool(syntax_error(masked(code, uses[: last + 1])))
    )
    return " ".join(uses[first][0].split())


def _aliases(code: str, own: list[re.Match[str]], mentions: list[re.Match[str]]) -> set[str]:
    """The names that hold just that variable. If the code knows its keys, a namesake may hold its list."""
    if _KNOWS_THE_KEYS.search(code):
        return set()
    starts = {each.start("value") for each in own if each["whole"]}
    assignments = Counter(each["plain"] for each in mentions if each["assigned"])
    return {each[1] for each in _ALIAS.finditer(code) if each.end() in starts and assignments[each[1]] == 1}


def masked(code: str, mentions: list[re.Match[str]]) -> str:
    """Return the code with `enum` for the `value` of each mention, so that it parses only if none is code."""
    pieces: list[str] = []
    position = 0
    for start, end in sorted({each.span("value") for each in mentions}):
        pieces += code[position:start], "enum"
        position = end
    return "".join(pieces) + code[position:]
