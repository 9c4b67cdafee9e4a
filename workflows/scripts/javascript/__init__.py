"""Users' JavaScript, run by QuickJS in child processes that have no network, files or tools."""

from workflows.scripts.javascript.lookups import looked_up
from workflows.scripts.javascript.reads import names_read
from workflows.scripts.javascript.replies import ScriptError, ScriptResult
from workflows.scripts.javascript.scripts import run
from workflows.scripts.javascript.syntax import syntax_error
from workflows.scripts.javascript.uses import array_use, undeclared

__all__ = [
    "ScriptError",
    "ScriptResult",
    "array_use",
    "looked_up",
    "names_read",
    "run",
    "syntax_error",
    "undeclared",
]
