"""Users' JavaScript: analysed by a parser, and run by QuickJS in children with no network, files or tools."""

from workflows.scripts.javascript.analysis import array_use, looked_up, names_read, paths_read, undeclared
from workflows.scripts.javascript.replies import ScriptError, ScriptResult
from workflows.scripts.javascript.scripts import run
from workflows.scripts.javascript.syntax_check import syntax_error

__all__ = [
    "ScriptError",
    "ScriptResult",
    "array_use",
    "looked_up",
    "names_read",
    "paths_read",
    "run",
    "syntax_error",
    "undeclared",
]
