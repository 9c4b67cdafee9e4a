"""Wrap a user's code as a function, find its lines in a stack trace, and have the engine check its syntax."""

import json
import re

from agent_platform.i18n import gettext as _
from workflows.scripts.javascript import child, pool

# The engine gives every source the same name, so the user's lines are told from ours by starting lower.
_OFFSET = 200
_FRAME = re.compile(r"<input>:(\d{1,9})")
_PARSED = "parsed"


def function_source(code: str, *, before: str = "") -> str:
    """Return the code as the JSON text of an arrow function, which has no `arguments` to reach `state` by."""
    return json.dumps(before + "\n" * _OFFSET + f"((state) => {{{code}\n}})")


def line_of(stack: str, code: str) -> int | None:
    for number in map(int, _FRAME.findall(stack)):
        if number > _OFFSET:
            # An unclosed bracket is noticed in the wrapper, after the last line.
            return min(number - _OFFSET, len(code.rstrip().splitlines()) or 1)
    return None


def syntax_error(code: str) -> str | None:
    """Return the engine's syntax error with its line, or None for a valid function body. Nothing is run."""
    source = function_source(code, before=f"throw {_PARSED!r};")
    reply = pool.ask({"source": source, "timeout": 10, "memory_bytes": 256 << 20}, 0, child.PARSE)
    failure = json.loads(reply.body) if reply.kind == "failure" else {}
    if not failure.get("what"):
        return _("The code is too large or too deeply nested to be parsed. Simplify it.")
    if failure["what"] == _PARSED:
        return None
    if line := line_of(failure["stack"], code):
        return _("Line %(line)d: %(cause)s") % {"line": line, "cause": failure["what"]}
    return failure["what"]
