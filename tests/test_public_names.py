"""A plug-in that follows the manual keeps working, wherever the code behind its imports moves."""

import pkgutil
import re

from tests.support.docs import ROOT

PACKAGES = "agent_platform|tools|manifest|workflows|planner"
IMPORT = re.compile(rf"^from ((?:{PACKAGES})[\w.]*) import (.+)", re.MULTILINE)
TABLE_ROW = re.compile(rf"^\| `((?:{PACKAGES})[\w.]*)` \| (.+) \|$", re.MULTILINE)
DOTTED = re.compile(rf"`@?((?:{PACKAGES})(?:\.\w+)+)[`(]")

# What the manual of version 1 showed. Names may be added here, and none may go.
RELEASED = {
    "agent_platform.dashboard": "Bar Panel panel",
    "agent_platform.db.pool": "release",
    "agent_platform.effects": "Effect",
    "agent_platform.guards.fence": "Fence Kind",
    "agent_platform.guards.moderation": "moderate moderate_json",
    "agent_platform.hints": "Hint",
    "agent_platform.llm.calls": "ModelError Purpose ToolSpec chat embed json_in",
    "agent_platform.llm.signals": "quota_warned usage_logged",
    "agent_platform.navigation": "Link Section register",
    "agent_platform.pages": "member_page",
    "agent_platform.tenancy.permissions": "register register_area",
    "agent_platform.tenancy.scoping": "find",
    "agent_platform.validation": "StrictModel",
    "tools.agents": "run_loop",
    "tools.changes": "Change Late Phrase Rehearsal Unknown",
    "tools.diagnosis": "Fault diagnoser",
    "tools.registry": "Call Fixed Risk Url tool",
    "workflows.dsl.fields": "Output Text Value",
    "workflows.dsl.templates": "text",
    "workflows.interpreter.flows": "BlockNode Done Flow Frame",
    "workflows.names": "catalog",
    "workflows.nodes.base": "Context Done Effect Look StepNode Suspend node_type",
    "workflows.nodes.prompts": "messages text",
    "workflows.rules.registry": "Fault rule",
    "workflows.sandbox": "start",
    "workflows.terminal.subcommands": "subcommand",
}


def names_in(text):
    imported = [
        f"{module}.{name.strip()}" for module, names in IMPORT.findall(text) for name in names.split(",")
    ]
    return imported + [name for name in DOTTED.findall(text) if not name.endswith((".md", ".py"))]


def promised():
    """The names in the manual's table of what plug-ins may rely on, and their modules."""
    table = (
        (ROOT / "docs/extending.md").read_text(encoding="utf-8").partition("## What plug-ins may rely on")[2]
    )
    rows = {module: re.findall(r"\w+", names) for module, names in TABLE_ROW.findall(table)}
    return {*rows, *(f"{module}.{name}" for module, names in rows.items() for name in names)}


def missing(names):
    for name in names:
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            yield name


def test_every_name_that_a_released_manual_showed_is_still_there():
    names = [f"{module}.{name}" for module, names in RELEASED.items() for name in names.split()]
    assert list(missing(names)) == []


def test_every_name_that_the_manual_shows_can_be_imported():
    pages = [page for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")] if page.name != "CHANGELOG.md"]
    names = [name for page in pages for name in names_in(page.read_text(encoding="utf-8"))]
    assert "tools.registry.tool" in names
    assert list(missing(names)) == []


def test_the_promised_names_exist_and_cover_the_manuals_examples_and_the_tests_plugin():
    assert list(missing(promised())) == []
    written = [ROOT / "docs/extending.md", *ROOT.glob("tests/plugin/**/*.py")]
    # The plug-in's receivers are no example: they let tests stop a worker in the middle of a write.
    texts = [path.read_text(encoding="utf-8") for path in written if path.name != "receivers.py"]
    assert {name for text in texts for name in names_in(text)} - promised() == set()


def test_a_name_that_is_gone_would_be_noticed():
    text = "from tools.registry import Call, Gone\n`tools.gone.run()`, `tools.changes` and `tools.md`"
    assert list(missing(names_in(text))) == ["tools.registry.Gone", "tools.gone.run"]
