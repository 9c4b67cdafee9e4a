"""Fill in the arguments of a tool call, and make that call as a step."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.validation import format_path
from tools.registry import Tool
from workflows.dsl import templates
from workflows.dsl.paths import Path, State
from workflows.nodes import request_bodies
from workflows.nodes.base import Context, Effect


def effect_of(context: Context, tool: Tool, *, idempotent: bool = False) -> Effect:
    context.tool = tool
    if tool.effect is not Effect.OUTSIDE:
        return tool.effect
    bindings = tool.bindings(context.run.gateway.identity().tenant_id, context.input)
    return Effect.REPEATABLE if idempotent or any(each.repeatable for each in bindings) else tool.effect


def perform(context: Context, idempotency_key: str) -> Any:
    """Call the context's tool with its input, and note there what that changed and how to undo it."""
    gateway = context.run.gateway
    outcome = gateway.perform(
        context.tool_id,
        context.input,
        idempotency_key=idempotency_key,
        deadline=context.deadline,
        approvals=context.approvals,
    )
    context.change, context.rebound = outcome.change, outcome.rebound
    if context.tool and context.tool.grants_permissions:
        transaction.on_commit(gateway.refresh)  # The next step may need the permissions that this one gave.
    if outcome.memento is not None:
        context.own_undo = {"tool": context.tool_id, "builtin": True, "args": outcome.memento}
    return outcome.result


def arguments(tool: Tool, template: Any, state: State) -> Any:
    if path := next(unfixed(tool, template), None):
        raise PlatformError("WORKFLOW_TEMPLATE_INVALID", must_be_fixed(path))
    if not isinstance(template, dict):
        return templates.resolve(template, state)
    templates.check_growth(template, state)
    args = {
        templates.text(key, state): (
            templates.url(value, state)
            if key in tool.url_args and isinstance(value, str)
            else templates.resolve(value, state)
        )
        for key, value in template.items()
    }
    for key in tool.body_args:
        if request_bodies.is_composed(template.get(key)):
            args[key] = request_bodies.fill(template[key], state, args.get("headers"))
    return args


def unfixed(tool: Tool, template: Any) -> Iterator[Path]:
    """The tool's Fixed arguments that a placeholder could supply, in itself or with what holds it."""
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
