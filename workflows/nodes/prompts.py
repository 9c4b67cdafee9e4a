"""Prompts from templates, for the nodes that ask a model."""

from typing import Any

from agent_platform.guards.fence import Fence
from workflows.dsl import paths, templates
from workflows.dsl.paths import State


def text(template: str, state: State, fence: Fence) -> str:
    """The template's own words as they stand, and what it brings in fenced."""
    return templates.text(template, state, lambda value, path: fence.around(value, paths.show(path)))


def messages(system: str, prompt: str, state: State, fence: Fence) -> list[dict[str, Any]]:
    """The opening of a conversation, from two templates. The first may be empty."""
    written = (("system", system), ("user", prompt))
    return fence.explained(
        [{"role": role, "content": text(template, state, fence)} for role, template in written if template]
    )
