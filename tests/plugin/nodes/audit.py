"""Node types that call write tools: a block, and a step."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from agent_platform.hints import Hint
from tools.changes import Unknown
from workflows.dsl.fields import Name, Output, Templated, Text
from workflows.dsl.templates import text
from workflows.nodes.base import Context, Done, Effect, StepNode, ToolUse, node_type
from workflows.nodes.blocks import SequenceNode


@node_type("plugin.audited")
class Audited(SequenceNode):
    """Runs its steps, and then records that with a tool."""

    record_with: Annotated[Name, Hint(names="tools")]
    """The tool's name."""
    record: Annotated[
        dict[str, Any], Templated(), Hint(widget="arguments", tool_from="recordWith", scope="after")
    ] = Field(default_factory=dict)
    """Its arguments."""
    output_var: Output = "recorded"

    def tool_uses(self) -> Iterator[ToolUse]:
        yield ToolUse(self.record_with, self.record, ("recordWith",), ("record",), output=self.output_var)


@node_type("plugin.loud_note")
class LoudNote(StepNode):
    """Adds a note in capitals."""

    effect = Effect.NONE

    text: Text
    output_var: Output = "note"

    def tool_uses(self) -> Iterator[ToolUse]:
        yield ToolUse("note_add", {"text": Unknown("the text in capitals")}, output=self.output_var)

    def run(self, context: Context) -> Done:
        note = context.call_tool(text=text(self.text, context.state).upper())
        return Done({self.output_var: note})
