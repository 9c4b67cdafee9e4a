from typing import Annotated, Any

from pydantic import Field

from workflows.dsl import templates
from workflows.dsl.fields import Name, Output, Templated
from workflows.dsl.paths import State
from workflows.nodes.base import Context, Done, Effect, StepNode, node_type


@node_type("tool")
class ToolNode(StepNode):
    """Calls a tool through the gateway, as the run's user."""

    tool_id: Name
    """The tool's name."""
    args: Annotated[dict[str, Any], Templated()] = Field(default_factory=dict)
    """Its arguments."""
    idempotent: bool = False
    """A repeat of this outside write is safe, so after a crash or a timeout nobody need be asked."""
    output_var: Output = "tool_result"
    """Receives the tool's result."""

    def effect_in(self, context: Context) -> Effect:
        context.tool_id = self.tool_id
        tool = context.run.gateway.authorize(self.tool_id)
        context.input = arguments(self.args, context.state, tool.url_args)
        return Effect.REPEATABLE if self.idempotent and tool.effect is Effect.OUTSIDE else tool.effect

    def run(self, context: Context) -> Done:
        result = context.run.gateway.call(
            self.tool_id, context.input, idempotency_key=context.idempotency_key, deadline=context.deadline
        )
        return Done({self.output_var: result})

    def assume(self, context: Context, result: Any) -> Done:
        context.tool_id = self.tool_id
        return super().assume(context, result)


def arguments(template: Any, state: State, url_args: frozenset[str]) -> Any:
    if not isinstance(template, dict):
        return templates.resolve(template, state)
    return {
        templates.text(key, state): (
            templates.url(value, state)
            if key in url_args and isinstance(value, str)
            else templates.resolve(value, state)
        )
        for key, value in template.items()
    }
