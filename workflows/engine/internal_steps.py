"""Runs the steps that no definition lists: FAIL, undo, re-approval, and asking again for a result."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from workflows.dsl import templates
from workflows.dsl.graph import BlockCall, Fail
from workflows.dsl.nodetypes import NodeType
from workflows.engine.compensation import UndoStep
from workflows.engine.reapproval import ReapprovalStep
from workflows.engine.unusable_values import ResultStep
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.entries import FAILED_ON_PURPOSE
from workflows.interpreter.undo import Undoing
from workflows.interpreter.unusable_values import ResultQuestion
from workflows.nodes.base import Context, Done, Effect, StepNode, ToolUse
from workflows.nodes.tool_calls import CallStep


class _Failing(StepNode):
    effect = Effect.NONE
    instant = True

    message: str

    def run(self, context: Context) -> Done:
        message = templates.text(self.message, context.state)
        raise PlatformError(FAILED_ON_PURPOSE, message or _("The workflow took an edge to FAIL."))


class _BlockCallStep(CallStep):
    config: Any

    @property
    def use(self) -> ToolUse:
        return self.config.use


def step_node(config: NodeType) -> StepNode:
    if isinstance(config, StepNode):
        return config
    if isinstance(config, Fail):
        return _Failing(message=config.message)
    if isinstance(config, BlockCall):
        return _BlockCallStep(config=config)
    if isinstance(config, Undoing):
        return UndoStep(undo=config.undo)
    if isinstance(config, Reapproval):
        return ReapprovalStep(config=config)
    if isinstance(config, ResultQuestion):
        return ResultStep(config=config, write=step_node(config.supplied.node.config))
    raise TypeError(f"{type(config).__name__} is neither a StepNode nor a BlockNode.")
