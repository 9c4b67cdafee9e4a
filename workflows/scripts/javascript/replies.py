"""Turn a child process's reply into a result, log lines or an error for the user."""

import json
from typing import Any, NamedTuple

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _
from workflows.scripts.javascript import analysis, child, syntax_check

FAILED = "WORKFLOW_SCRIPT_FAILED"


class ScriptResult(NamedTuple):
    value: Any
    logs: list[str]


class ScriptError(PlatformError):
    def __init__(self, code: str, message: str, logs: list[str] | None = None) -> None:
        super().__init__(code, message)
        self.logs = logs or []


def log_lines(frames: list[bytes]) -> list[str]:
    cut = _("[The log is cut here: it holds %(lines)d lines and %(size)s characters at most.]")
    limits = {"lines": child.MAX_LOG_LINES, "size": f"{child.MAX_LOG_CHARACTERS:,}"}
    return [cut % limits if line is None else str(line) for line in map(json.loads, frames)]


def explain(failure: Any, code: str, memory_bytes: int) -> tuple[str, str]:
    """Return the error code and message for one of the failures that finish.js reports."""
    match failure:
        case {"kind": "null"} if analysis.throws_null(code):
            return FAILED, _("The script failed: %(thrown)s") % {"thrown": "null"}
        case {"kind": "memory" | "null"}:
            return "WORKFLOW_SCRIPT_MEMORY", _(
                "The script needs more than its %(limit)s bytes of memory. Give it less data at a time."
            ) % {"limit": f"{memory_bytes:,}"}
        case {"kind": "thrown", "what": str(thrown), "stack": str(stack)}:
            # The blank is not named `cause`, which `stored_text` would translate as words of ours.
            if line := syntax_check.line_of(stack, code):
                message = _("The script failed at line %(line)d: %(thrown)s")
                return FAILED, message % {"line": line, "thrown": thrown}
            return FAILED, _("The script failed: %(thrown)s") % {"thrown": thrown}
        case {"kind": "depth"}:
            return "LIMIT_EXCEEDED", _("The script's result is nested too deeply. Flatten it.")
        case {"kind": "cycle", "path": list(path)}:
            return FAILED, _(
                "The script's %(place)s refers back to an object that contains it. Return a copy without it."
            ) % {"place": _place(path)}
        case {"kind": "type", "what": "Promise", "path": list(path)}:
            return FAILED, _(
                "The script's %(place)s is a Promise, and scripts cannot wait. Leave out async and await."
            ) % {"place": _place(path)}
        case {"kind": "type", "what": str(what), "path": list(path)}:
            return FAILED, _(
                "The script's %(place)s is of type %(what)s, which JSON cannot hold. "
                "Return text, numbers, booleans, null, arrays and plain objects."
            ) % {"place": _place(path), "what": what}
        case {"kind": "value", "what": str(what), "path": list(path)}:
            return FAILED, _(
                "The script's %(place)s is %(what)s, which JSON cannot hold. Check the values it comes from."
            ) % {"place": _place(path), "what": what}
    return FAILED, _("The script ended without a result or an error that can be shown. Simplify it.")


def _place(path: list[Any]) -> str:
    return "result" + "".join(
        f".{key}" if str(key).isidentifier() else f"[{json.dumps(key, ensure_ascii=False)}]" for key in path
    )
