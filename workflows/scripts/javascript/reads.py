"""Which variables a script reads, so that it need not be sent the whole state."""

import re
from functools import lru_cache

from workflows.scripts.javascript.syntax import syntax_error

# In code, all that isn't ASCII is white space or part of a name. `\w` would miss combining marks.
NAME = r"(?:[\w$]|[^\x00-\x7f\s\ufeff])++"
_WORD = re.compile(r"(?<![\w$])(?:state|eval)(?![\w$])")
_READ = re.compile(
    rf"""(?: (?<!\.) | (?<=\.\.\.) ) state \s*+
    (?: \??\. \s*+ ({NAME}) | (?:\?\.)? \s*+ \[ \s*+ (?: "([^"\\\n]*+)" | '([^'\\\n]*+)' ) \s*+ \] )
    (?! \s*+ (?: [\\(`] | \?\.\s*+\( ) )  # A method gets the whole state as `this`.
    """,
    re.VERBOSE,
)
# A name may be spelt with escapes. These are the letters of `state` and `eval`.
_ESCAPED_LETTER = re.compile(r"\\u(?:00|\{0*+)(?:6[15cC]|7[346])")
_INHERITED = {"__proto__", "constructor", "hasOwnProperty", "propertyIsEnumerable", "valueOf"}


@lru_cache(maxsize=4096)
def names_read(code: str) -> frozenset[str] | None:
    """The variables named as `state.x` or `state["x"]`, or None if `state` is used in any other way.

    A name in a comment or a string counts too: there may be too many, but never too few.
    """
    if _ESCAPED_LETTER.search(code):
        return None
    names = set()

    def mask_unless_read(word: re.Match[str]) -> str:
        read = _READ.match(code, word.start())
        if read and (name := read[read.lastindex or 0]) not in _INHERITED:
            names.add(name)
            return word[0]
        return "enum"

    # A reserved word parses in a comment, a string or a property's name, but not as a variable.
    # So the engine tells us whether any of the other mentions is a use.
    masked = _WORD.sub(mask_unless_read, code)
    return None if masked != code and syntax_error(masked) else frozenset(names)
