"""Fill in the arguments of a tool call, and make that call as a step."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.validation import format_path
from tools.gateway import resolve
from tools.registry import Tool
from workflows.dsl import templates
from workflows.dsl.paths import Path, State
from workflows.nodes import request_bodies
from workflows.nodes.base import Context, Done, Effect, StepNode, ToolUse


class CallStep(StepNode):
    """A step that does nothing but make the one call that it declares."""

    @property
    @abstractmethod
    def use(self) -> ToolUse: ...

    @property
    def may_write_itself(self) -> bool:
        return type(self).run is not CallStep.run

    def tool_uses(self) -> Iterator[ToolUse]:
        yield self.use

    def effect_in(self, context: Context) -> Effect:
        return prepare_call(context, self.use)

    def input_from(self, state: State, tenant_id: int) -> Any:
        return arguments(resolve(tenant_id, self.use.tool), self.use.args, state)

    def run(self, context: Context) -> Done:
        return self.assume(context, context.call_tool())

    def assume(self, context: Context, result: Any) -> Done:
        return Done({output: result} if (output := self.use.output) else {})


def prepare_call(context: Context, use: ToolUse, *, idempotent: bool = False) -> Effect:
    """Authorise a declared call, put it on the context with its arguments, and return its effect."""
    context.tool_id = use.tool
    tool = context.run.gateway.authorize_as_confirmed(use.tool, context.approvals)
    context.input = arguments(tool, use.args, context.state)
    return effect_of(context, tool, idempotent=idempotent)


def effect_of(context: Context, tool: Tool, *, idempotent: bool = False) -> Effect:
    """Put the tool on the context, and return the effect of calling it with the context's input."""
    context.tool = tool
    if tool.effect is not Effect.OUTSIDE:
        return tool.effect
    bindings = tool.bindings(context.run.gateway.identity().tenant_id, context.input)
    return Effect.REPEATABLE if idempotent or any(each.repeatable for each in bindings) else tool.effect


def arguments(tool: Tool, template: Any, state: State) -> Any:
    """Fill in a tool's arguments, with values encoded for the URLs and bodies that they go into."""
    if path := next(unfixed(tool, template), None):
        raise PlatformError("WORKFLOW_TEMPLATE_INVALID", must_be_fixed(path))
    if not isinstance(template, dict):
        return templates.resolve(template, state)
    templates.check_growth(template, state)
    args = {
        templates.text(key, state): (
            templates.url(value, state)
            if key in tool.url_args and isinstance(value, str)
            else templates.resolve_part(value, state)
        )
        for key, value in template.items()
    }
    for key in tool.body_args:
        if request_bodies.is_composed(template.get(key)):
            args[key] = request_bodies.fill(template[key], state, args.get("headers"))
    return args


def unfixed(tool: Tool, template: Any) -> Iterator[Path]:
    """Yield the tool's Fixed arguments that a placeholder could supply, in itself or with what holds it."""
    for path in tool.fixed_args:
        holder = template
        deciding: list[str] = []
        for key in path:
            if isinstance(holder, dict):
                deciding += holder
                holder = holder.get(key)
        if any(templates.placeholders([*deciding, holder])):
            yield path


def must_be_fixed(path: Path) -> str:
    return _("The argument %(path)s decides what runs, so no template may supply it.") % {
        "path": format_path(path)
    }
