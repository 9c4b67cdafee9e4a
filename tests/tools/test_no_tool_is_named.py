"""The engine, the rules and the sandbox know a tool only by what it declares."""

import ast
import re
from pathlib import Path

import pytest

from tools.registry import TOOLS

ROOT = Path(__file__).parents[2]
SCANNED = "workflows", "manifest", "planner"
# The modules that hold particular tools' functions and argument models.
PARTICULAR = re.compile(r"tools\.(custom|interfaces\.calls|(\w+\.)?toolset)\b")


def tools_named_in(source):
    """The tools that code names in a string, or imports. A sentence may still recommend one."""
    found = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)) if text in TOOLS:
                found.add(text)
            case ast.ImportFrom(module=str(module), names=names):
                found.update(filter(PARTICULAR.match, (f"{module}.{each.name}" for each in names)))
            case ast.Import(names=names):
                found.update(filter(PARTICULAR.match, (each.name for each in names)))
    return found


def test_no_code_above_the_tools_names_one():
    files = [path for package in SCANNED for path in (ROOT / package).rglob("*.py")]
    named = {path.relative_to(ROOT).as_posix(): tools_named_in(path.read_text()) for path in files}

    assert "workflows/sandbox/gateway.py" in named
    assert {path: names for path, names in named.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        'if tool.name == "form_data_get": pass',
        'match name:\n case "send_email": pass',
        "from tools.toolset.http import HttpGet",
        "from tools.interfaces import calls",
        "import tools.records.toolset.form_data",
    ],
)
def test_a_tool_that_is_named_would_be_noticed(source):
    assert tools_named_in(source)
