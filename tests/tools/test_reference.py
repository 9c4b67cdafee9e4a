from tests.support.docs import ROOT, assert_current
from tools.registry import TOOLS

HEADING = "## Built-in tools\n"


def row(tool):
    required = tool.args_schema.get("required", [])
    arguments = ", ".join(f"`{name}{'*' * (name in required)}`" for name in tool.args_schema["properties"])
    permissions = ", ".join(f"`{each}`" for each in tool.permissions)
    description = " ".join(tool.description.split())
    return f"| `{tool.name}` | {tool.risk} | {permissions} | {arguments} | {description} |"


def test_the_table_of_built_in_tools_is_current():
    rows = [
        row(TOOLS[name]) for name in sorted(TOOLS) if not TOOLS[name].function.__module__.startswith("tests.")
    ]
    prose = (ROOT / "docs/tools.md").read_text(encoding="utf-8").partition(HEADING)[0]
    head = """
Generated from the registry. `*` marks a required argument, and `tool-list` has the whole schemas.
A tool may also need a permission on what it acts on, such as a form.

| tool | risk | permissions | arguments | |
|---|---|---|---|---|
"""
    assert_current("docs/tools.md", prose + HEADING + head + "\n".join(rows) + "\n")
