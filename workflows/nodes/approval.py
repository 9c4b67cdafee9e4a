from typing import Annotated, Any

from django.conf import settings
from pydantic import Field

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hints import Hint
from tools.approvals import approvers, instances, processes
from tools.approvals.approvers import NO_APPROVER
from tools.approvals.models import Instance
from tools.changes import Rehearsal
from workflows.dsl.fields import Name, Output, Templated
from workflows.dsl.paths import State
from workflows.interpreter.entries import WaitKind
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, Suspend, node_type
from workflows.nodes.gate import DECISION, Decision, Gate, read_feedback

STATUS_NUMBERS = {Instance.Status.APPROVED: 2, Instance.Status.REJECTED: 3, Instance.Status.CANCELLED: 4}


@node_type("hitl.bpm_approval")
class ApprovalNode(Gate):
    """Starts an approval process, and waits until it has ended. One rejection ends it.

    The step fails if the process comes to a step that nobody can decide.
    """

    look = Look(
        "Approval process",
        "Starts an approval process, and waits for its outcome.",
        icon="approval",
        group="people",
        order=2,
        starter={"bpmProcessDefKey": "", "onReject": "stop"},
    )
    # So that the instance and the wait commit together.
    effect = Effect.DATABASE
    wait_kind = WaitKind.APPROVAL
    sinks = {"formVars": SinkKind.APPROVAL_TEXT}

    bpm_process_def_key: Annotated[
        Name, Hint("Process", "It says who decides, and in which order.", names="processes", checked_by="V7")
    ]
    """The key of a deployed process."""
    form_vars: Annotated[dict[str, Any], Templated(), Hint("Values to show")] = Field(default_factory=dict)
    """The values that the approvers see."""
    inject_manifest: Annotated[bool, Hint("Show the manifest", advanced=True)] = True
    """Whether the approvers also see what the run will change."""
    approve_var: Decision = "bpm_approved"
    """Receives true or false."""
    status_var: Annotated[Output, Hint("Save the status as", advanced=True)] = "bpm_status"
    """Receives 2 for approved, 3 for rejected, and 4 for cancelled or timed out."""

    @property
    def shows_manifest(self) -> bool:
        return self.inject_manifest

    @property
    def pin(self) -> str:
        """The name under which a run pins the process's version."""
        return f"process:{self.bpm_process_def_key.strip().lower()}"

    def refusals(self, node_id: str) -> dict[str, tuple[Any, ...]]:
        refused = Instance.Status.REJECTED, Instance.Status.CANCELLED
        return {self.status_var: tuple(map(STATUS_NUMBERS.get, refused)), self.approve_var: (False,)}

    def shown(self) -> dict[str, Any]:
        return {**super().shown(), "processKey": self.bpm_process_def_key}

    def input_from(self, state: State, tenant_id: int) -> Any:
        return {"process": self.bpm_process_def_key, "formVars": self.resolve("form_vars", state)}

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
            version=int(context.run.pinned.get(self.pin, 0)) or None,
            manifest=context.manifest,
            execution_id=context.run.purpose.execution_id,
            path=context.path,
        )
        if instance.status == Instance.Status.FAILED:
            raise PlatformError(NO_APPROVER, instance.reason)
        return Suspend(WaitKind.APPROVAL, instance.process.name, seconds, terms={"instanceId": instance.pk})

    def simulate(self, context: Context, rehearsal: Rehearsal) -> Suspend:
        """Wait without asking anybody, and fail where the real approval could not begin."""
        key, tenant_id = self.bpm_process_def_key, rehearsal.tenant_id
        context.input = self.input_from(context.state, tenant_id)
        process = processes.find(rehearsal, key) or processes.get(tenant_id, key)
        approvers.to_ask(tenant_id, process.steps[0])
        context.warnings += [stuck.message for stuck in approvers.obstacles(process)]
        return Suspend(WaitKind.APPROVAL, process.name, self.resolve("timeout", context.state))

    def mocked_answer(self, terms: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        if given.keys() == {"approved"}:  # As `/agent/approval/decide` has it.
            given = {DECISION: given["approved"]}
        approved = read_feedback({"approveVar": self.approve_var, "editable": {}}, given)["approved"]
        status = Instance.Status.APPROVED if approved else Instance.Status.REJECTED
        return {"status": str(status), "approved": approved}

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        status = Instance.Status.CANCELLED if answer.get("timeout") else answer["status"]
        if status == Instance.Status.FAILED:
            raise PlatformError(NO_APPROVER, answer["reason"])
        return self.decided(status == Instance.Status.APPROVED, {self.status_var: STATUS_NUMBERS[status]})
