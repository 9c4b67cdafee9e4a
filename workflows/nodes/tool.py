from typing import Annotated, Any

from pydantic import Field

from agent_platform.hints import Hint
from workflows.dsl.fields import Name, Output, Templated
from workflows.nodes.base import Context, Effect, Look, ToolUse, node_type
from workflows.nodes.tool_calls import CallStep, prepare_call


@node_type("tool")
class ToolNode(CallStep):
    """Calls a tool through the gateway, as the run's user."""

    look = Look(
        "Use a tool",
        "Reads or changes something: a form's rows, a web address, a mail.",
        icon="build",
        group="action",
        order=1,
        starter={"toolId": "", "args": {}},
    )

    tool_id: Annotated[Name, Hint("Tool", "What this step does.", names="tools")]
    """The tool's name."""
    args: Annotated[
        dict[str, Any],
        Templated(),
        Hint("Arguments", "What the tool is given.", widget="arguments", tool_from="toolId"),
    ] = Field(default_factory=dict)
    """Its arguments."""
    idempotent: Annotated[bool, Hint("Safe to repeat", advanced=True)] = False
    """A repeat of this outside write is safe, so after a crash or a timeout nobody need be asked."""
    output_var: Annotated[Output, Hint("Save the result as")] = "tool_result"
    """Receives the tool's result."""

    @property
    def use(self) -> ToolUse:
        return ToolUse(self.tool_id, self.args, ("toolId",), ("args",), self.output_var)

    def effect_in(self, context: Context) -> Effect:
        return prepare_call(context, self.use, idempotent=self.idempotent)
