"""Describes the call that a step in doubt tried to make, for the person who has to settle it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.text import shorten
from tools.catalog import Catalog
from workflows import names
from workflows.executions import step_inputs
from workflows.executions.visibility import Viewer
from workflows.inbox.fields import shown
from workflows.interpreter import approved_values
from workflows.models import Step, Wait

MAX_VALUE_CHARACTERS = 10_000


@dataclass(frozen=True)
class SentCall:
    tool: str
    values: list[tuple[str, str]]
    """The step's arguments by title, masked and moderated."""
    is_cut: bool = False
    is_withheld: bool = False
    """The reader may settle the doubt, but not read the run's values."""


def describe(identity: Identity, wait: Wait) -> SentCall:
    """Return what the step in doubt was given to send, as far as this person may see it."""
    journal, viewer = Step.of(wait.execution_id), Viewer(identity, wait.execution)
    # A re-approval comes some steps after the write, and has a path of its own.
    entries = journal.filter(seq__lte=wait.seq, path=wait.path.removesuffix(approved_values.SUFFIX))
    step = entries.exclude(attempt=0).latest("seq")
    tool, titles = _titles(wait.tenant_id, step.tool_id)
    if viewer.restricted:
        return SentCall(tool, [], is_withheld=True)
    given = _input(viewer, step)
    named = given.input if isinstance(given.input, dict) else {"": given.input}
    if given.cut:
        named = {"": named["preview"]}
    texts = [
        (shown(titles.get(name, name)), shown(value))
        for name, value in named.items()
        if value not in (None, {}, [])
    ]
    values = [(name, shorten(text, MAX_VALUE_CHARACTERS)) for name, text in texts]
    return SentCall(tool, values, is_cut=given.cut or values != texts)


def _titles(tenant_id: int, tool_id: str) -> tuple[str, dict[str, str]]:
    """Return the designer's words for a tool, and for each of its arguments."""
    if (tool := Catalog(tenant_id).get(tool_id)) is None:
        return tool_id, {}
    described = names.describe_tool(tool)
    arguments = described["schema"].get("properties", {})
    titles = {
        name: each["title"] for name, each in arguments.items() if isinstance(each, dict) and "title" in each
    }
    return shown(described["title"]), titles


def _input(viewer: Viewer, step: Step) -> step_inputs.StepInput:
    with suppress(PlatformError):
        return step_inputs.full_input(viewer, step)
    # The definition cannot be read here, so nothing can be rebuilt.
    preview: Any = viewer.masked(step.input, step.input)
    return step_inputs.StepInput(input=preview, cut=isinstance(preview, dict) and "$cut" in preview)
