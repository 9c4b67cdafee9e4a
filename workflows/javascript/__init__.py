"""Users' JavaScript, run by QuickJS in child processes that have no network, files or tools."""

from workflows.javascript.lookups import looked_up
from workflows.javascript.reads import names_read
from workflows.javascript.replies import Result, ScriptError
from workflows.javascript.scripts import run
from workflows.javascript.syntax import syntax_error
from workflows.javascript.uses import array_use, undeclared

__all__ = [
    "Result",
    "ScriptError",
    "array_use",
    "looked_up",
    "names_read",
    "run",
    "syntax_error",
    "undeclared",
]
