"""Prepares a step's undo when the step succeeds, and runs it as a step of its own if the run fails."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from tools.gateway import resolve
from tools.registry import Tool
from workflows.dsl import templates
from workflows.dsl.document import Compensation
from workflows.dsl.paths import State
from workflows.interpreter.entries import Undo
from workflows.interpreter.tree import NodeTask, Supplied
from workflows.nodes.base import Context, Done, Effect, StepNode
from workflows.nodes.tool_calls import arguments, effect_of


def resolve_tool(compensation: Compensation, context: Context) -> None:
    """Find the undo's tool before the step writes. After that, an outage would lose the step's result."""
    if not compensation.builtin:
        with suppress(PlatformError):  # `prepare_undo` meets it again.
            context.undo_tool = _tool_of(compensation, context)


def prepare_undo(
    compensation: Compensation, task: NodeTask, context: Context, writes: dict[str, Any]
) -> Undo:
    """Return the undo of a step that has succeeded. A fault is kept in it, for the undo to fail with."""
    if task.group and task.group.frame and not compensation.builtin:
        task.group.frame.join()  # What a block's members wrote is part of its output.
    state = task.state.fork({})
    state.write(writes)
    return _prepared(compensation, context, state)


def prepare_undo_again(supplied: Supplied, context: Context, writes: dict[str, Any]) -> Undo | None:
    """Return the undo of a write whose result has been given again, if that may have changed with it."""
    compensation = supplied.node.spec.compensation
    if compensation is None or compensation.builtin:
        return None
    return _prepared(compensation, context, supplied.undo_state | writes)


def _prepared(compensation: Compensation, context: Context, state: State) -> Undo:
    try:
        undo = _own(context) if compensation.builtin else _declared(compensation, context, state)
        jsontext.checked_dumps(
            undo,
            _("The undo"),
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH,
            wrapping=4,
        )
    except PlatformError as error:
        message = _("Its undo could not be prepared. %(cause)s") % {"cause": error.message}
        return {"error": {"code": error.code, "message": message}}
    return undo


def _own(context: Context) -> Undo:
    if context.own_undo is None:
        raise PlatformError("AGENT_TOOL_NO_UNDO", _("The step left no undo of its own."))
    return context.own_undo


def _declared(compensation: Compensation, context: Context, state: State) -> Undo:
    tool = context.undo_tool or _tool_of(compensation, context)
    undo = Undo(tool=tool.name, args=arguments(tool, compensation.before_image, state))
    if compensation.idempotency_key:
        undo["key"] = templates.text(compensation.idempotency_key, state)
    return undo


def _tool_of(compensation: Compensation, context: Context) -> Tool:
    return resolve(context.run.gateway.identity().tenant_id, compensation.compensate_ref or "")


class UndoStep(StepNode):
    undo: Any

    @property
    def may_write_itself(self) -> bool:
        return False

    def effect_in(self, context: Context) -> Effect:
        if error := self.undo.get("error"):
            raise PlatformError(error["code"], error["message"])
        context.tool_id, context.input = self.undo["tool"], self.undo["args"]
        return effect_of(context, context.run.gateway.authorize(context.tool_id))

    def input_from(self, state: State, tenant_id: int) -> Any:
        return self.undo.get("args")

    def run(self, context: Context) -> Done:
        key = self.undo.get("key") or context.idempotency_key
        gateway = context.run.gateway
        call = gateway.undo if self.undo.get("builtin") else gateway.perform
        call(context.tool_id, context.input, idempotency_key=key, deadline=context.deadline)
        return Done()

    def assume(self, context: Context, result: Any) -> Done:
        return Done()
