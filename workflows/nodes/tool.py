from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from agent_platform.hints import Hint
from tools.gateway import resolve
from workflows.dsl.fields import Name, Output, Templated
from workflows.dsl.paths import State
from workflows.nodes.base import Context, Done, Effect, Look, StepNode, ToolUse, node_type
from workflows.nodes.calls import arguments, effect_of, perform


@node_type("tool")
class ToolNode(StepNode):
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

    def tool_uses(self) -> Iterator[ToolUse]:
        yield ToolUse(self.tool_id, self.args, ("toolId",), ("args",), self.output_var)

    def effect_in(self, context: Context) -> Effect:
        context.tool_id = self.tool_id
        tool = context.run.gateway.authorize_as_confirmed(self.tool_id, context.approvals)
        context.input = arguments(tool, self.args, context.state)
        return effect_of(context, tool, idempotent=self.idempotent)

    def input_from(self, state: State, tenant_id: int) -> Any:
        return arguments(resolve(tenant_id, self.tool_id), self.args, state)

    def run(self, context: Context) -> Done:
        return Done({self.output_var: perform(context, context.idempotency_key)})
