"""Holds a step to the calls that the manifest showed for it.

A step may call any read-only tool. It may call a write tool once, if its node declares that call, and with
the declared arguments. Only a node that the manifest shows as a write in itself may write with any tool.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from tools.bindings import Approved
from tools.catalog import Catalog
from tools.changes import Unknown
from tools.gateway import Gateway, ToolResult
from workflows.dsl.graph import Node
from workflows.dsl.outlining import AsGate, AsUnknownBlock
from workflows.interpreter.tree import NodeTask
from workflows.nodes.base import Context, Done, Effect, StepNode, Suspend
from workflows.nodes.tool_calls import CallStep, prepare_call


class StepGateway(Gateway):
    """The gateway of one attempt, in front of the run's. It refuses writes until `prepare` allows one."""

    def __init__(self, shared: Gateway, approvals: Sequence[Approved]) -> None:
        self._shared, self._pinned, self._approvals = shared, shared._pinned, approvals
        self._allows_any = False
        self._tool_id = ""
        self._args: Any = None
        self._outcome: ToolResult | Exception | None = None

    @property
    def left_out_its_call(self) -> bool:
        """Whether the step has not made the one call that was all it could have changed."""
        return bool(self._tool_id) and self._outcome is None and not self._allows_any

    def prepare(self, task: NodeTask, step: StepNode, context: Context) -> Effect:
        """Find the write that this step may make, put it on the context, and return the step's effect."""
        node, effect = task.node, step.effect_in(context)
        uses = [use for use in node.tool_uses if not (use.is_undo or use.offered)]
        if context.tool is None and uses:
            write = next((use for use in uses if self.authorize(use.tool).effect.writes), None)
            effect = prepare_call(context, write) if write else effect if effect.writes else Effect.READ
        declares_write = effect.writes and any(use.tool == context.tool_id for use in uses)
        if _is_made_by_a_flow(node):
            # The manifest warns of an unknown block's own doings, but every write with a tool is listed.
            is_warned_of = task.parent and isinstance(task.parent.node.outlining, AsUnknownBlock)
            if effect.writes and (context.tool or not is_warned_of):
                raise _undeclared(context.tool_id or node.spec.type)
        elif not (declares_write or isinstance(node.outlining, AsGate)):
            self._allows_any = node.config.may_write_itself
        if context.tool:
            self._tool_id, self._args = context.tool_id, context.input
            if type(step).run is not CallStep.run:
                self._args = deepcopy(self._args)  # The node's own code could change its input in place.
        return effect

    def run(self, step: StepNode, context: Context, effect: Effect) -> Done | Suspend:
        """Run the step, and note on its context what its call changed and how to undo that."""
        try:
            outcome = step.run(context)
            if isinstance(outcome, Suspend) and self._outcome:
                raise _refusal(_("A step cannot wait once it has written. Use two nodes."))
        except PlatformError as error:
            if isinstance(self._outcome, ToolResult) and effect is Effect.OUTSIDE:
                # The write has happened, so a plain failure would invite a second one.
                error.in_doubt = error.unsafe_to_repeat = True
            raise
        if isinstance(self._outcome, Exception):
            raise self._outcome  # The node has caught it, but the write may be half made.
        if result := self._outcome:
            context.input, context.change, context.rebound = self._args, result.change, result.rebound
            if context.tool and context.tool.grants_permissions:
                transaction.on_commit(self.refresh)  # The next step may need the permissions that this gave.
            if result.memento is not None:
                context.own_undo = {"tool": self._tool_id, "builtin": True, "args": result.memento}
        return outcome

    def _admission(self) -> tuple[Identity, Catalog]:
        return self._shared._admission()

    def refresh(self) -> None:
        self._shared.refresh()

    def perform(
        self,
        name: str,
        args: Any,
        *,
        idempotency_key: str,
        deadline: float,
        approvals: Sequence[Approved] = (),
    ) -> ToolResult:
        return self._checked(
            name,
            args,
            lambda: self._shared.perform(
                name, args, idempotency_key=idempotency_key, deadline=deadline, approvals=self._approvals
            ),
        )

    def undo(self, name: str, memento: Any, *, idempotency_key: str, deadline: float) -> ToolResult:
        return self._checked(
            name,
            memento,
            lambda: self._shared.undo(name, memento, idempotency_key=idempotency_key, deadline=deadline),
        )

    def _checked(self, name: str, args: Any, call: Callable[[], ToolResult]) -> ToolResult:
        """Make a call if the step may, and keep the outcome of the one that it declared."""
        if name == self._tool_id and self._outcome is None and _matches(self._args, args):
            try:
                self._args, self._outcome = args, call()
            except Exception as error:
                self._outcome = error
                raise
            return self._outcome
        if self._allows_any or not self.authorize(name).effect.writes:
            return call()
        if name != self._tool_id:
            raise _undeclared(name)
        message = _("The step called %(tool)s again, or with other arguments than its node declares.")
        raise _refusal(message % {"tool": name})


def _matches(declared: Any, given: Any) -> bool:
    """Return whether arguments are the declared ones, where Unknown stands for any value."""
    if declared is given or isinstance(declared, Unknown):
        return True
    if isinstance(declared, dict) and isinstance(given, dict):
        return declared.keys() == given.keys() and all(_matches(declared[key], given[key]) for key in given)
    if isinstance(declared, list) and isinstance(given, list):
        return len(declared) == len(given) and all(map(_matches, declared, given))
    return bool(declared == given)


def _is_made_by_a_flow(node: Node) -> bool:
    """Return whether a block's own code has made up this step, which no manifest can have shown."""
    return node.block is None and isinstance(node.config, StepNode)


def _undeclared(name: str) -> PlatformError:
    message = _(
        "The step was about to write with %(tool)s, which the manifest did not show, so nothing was written. "
        "The node's type must declare that call in tool_uses."
    )
    return _refusal(message % {"tool": name})


def _refusal(message: str) -> PlatformError:
    return PlatformError("WORKFLOW_CALL_UNDECLARED", message, status=409)
