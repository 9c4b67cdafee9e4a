"""Stubs that a trial runs in place of the nodes that write without the gateway."""

from typing import Any

from django.utils.translation import gettext as _

from tools.approvals import approvers, processes
from tools.changes import Rehearsal
from workflows.engine.compensation import UndoStep
from workflows.interpreter.entries import WaitKind
from workflows.nodes.approval import ApprovalNode
from workflows.nodes.base import Context, Done, StepNode, Suspend
from workflows.nodes.tool import ToolNode


def for_write(node: StepNode, rehearsal: Rehearsal) -> StepNode:
    # By the exact type, as a plug-in's subclass may write in a way of its own.
    if type(node) in (ToolNode, UndoStep):
        return node
    if isinstance(node, ApprovalNode):
        return _Approval(node=node, rehearsal=rehearsal)
    return _Skipped(node=node)


class _Approval(StepNode):
    """Waits without asking anybody, and fails where the real approval could not begin."""

    node: Any
    rehearsal: Any

    def run(self, context: Context) -> Suspend:
        key, tenant_id = self.node.bpm_process_def_key, self.rehearsal.tenant_id
        context.input = {"process": key, "formVars": self.node.resolve("form_vars", context.state)}
        process = processes.find(self.rehearsal, key) or processes.get(tenant_id, key)
        approvers.to_ask(tenant_id, process.steps[0])
        context.warnings += [stuck.message for stuck in approvers.obstacles(process)]
        return Suspend(WaitKind.APPROVAL, process.name, self.node.resolve("timeout", context.state))


class _Skipped(StepNode):
    node: Any

    def run(self, context: Context) -> Done:
        message = _(
            "A node of type %(type)s may write, so it was not run, and its outputs are null. "
            "To go on with others, give them under pinned."
        )
        outputs = dict.fromkeys(self.node.outputs(context.node_id))
        return Done(outputs, warnings=(message % {"type": self.node.type_name},))
