from typing import Annotated, Any

from django.conf import settings
from pydantic import Field

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from tools.approvals import instances
from tools.approvals.approvers import NO_APPROVER
from tools.approvals.models import Instance
from workflows.dsl.fields import Name, Output, Templated
from workflows.interpreter.entries import WaitKind
from workflows.nodes.base import Context, Done, Effect, Suspend, node_type
from workflows.nodes.confirm import Gate

STATUS_NUMBERS = {Instance.Status.APPROVED: 2, Instance.Status.REJECTED: 3, Instance.Status.CANCELLED: 4}


@node_type("hitl.bpm_approval")
class ApprovalNode(Gate):
    """Starts an approval process, and waits until it has ended. One rejection ends it.

    The step fails if the process comes to a step that nobody can decide.
    """

    # So that the instance and the wait commit together.
    effect = Effect.DATABASE

    bpm_process_def_key: Name
    """The key of a deployed process."""
    form_vars: Annotated[dict[str, Any], Templated()] = Field(default_factory=dict)
    """The values that the approvers see."""
    inject_manifest: bool = True
    """Whether the approvers also see what the run will change."""
    approve_var: Output = "bpm_approved"
    """Receives true or false."""
    status_var: Output = "bpm_status"
    """Receives 2 for approved, 3 for rejected, and 4 for cancelled or timed out."""

    def run(self, context: Context) -> Suspend:
        form_vars, seconds = self.resolve("form_vars", context.state), self.resolve("timeout", context.state)
        context.input = {"process": self.bpm_process_def_key, "formVars": form_vars}
        jsontext.checked_dumps(
            form_vars,
            "formVars",
            max_bytes=settings.AGENT_MAX_VALUE_BYTES,
            max_depth=settings.AGENT_MAX_JSON_DEPTH + 1,
        )
        instance = instances.start(
            context.run.gateway.identity(),
            self.bpm_process_def_key,
            form_vars,
            execution_id=context.run.purpose.execution_id,
            path=context.path,
        )
        if instance.status == Instance.Status.FAILED:
            raise PlatformError(NO_APPROVER, instance.reason)
        terms = {"instanceId": instance.pk, "injectManifest": self.inject_manifest}
        return Suspend(WaitKind.APPROVAL, instance.process.name, seconds, terms=terms)

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        status = Instance.Status.CANCELLED if answer.get("timeout") else answer["status"]
        if status == Instance.Status.FAILED:
            raise PlatformError(NO_APPROVER, answer["reason"])
        return self.decided(status == Instance.Status.APPROVED, {self.status_var: STATUS_NUMBERS[status]})
