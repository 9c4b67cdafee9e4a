"""Starts the workflows that watch a failed run, in the transaction that ends it."""

from typing import Annotated, Any, ClassVar

from django.conf import settings
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.hints import Hint
from agent_platform.tenancy.identity import Identity
from workflows import signals
from workflows.dsl.fields import Code
from workflows.engine import failures
from workflows.engine.masking import Masker
from workflows.interpreter.entries import FAILED_ON_PURPOSE, Status
from workflows.models import Definition, Execution, Step
from workflows.triggers import arming, starting
from workflows.triggers.base import Look, Trigger, trigger_type

READ_RUNS = "agent:workflow:query"

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


@trigger_type("trigger.run_failed")
class RunFailedTrigger(Trigger):
    """Starts a run when a run of another workflow fails."""

    look = Look("Failed run")
    payload_source = "TRIGGER_RUN_FAILED"
    mistaken_names = ("error", "failure", "failed")
    payload: ClassVar = {
        "properties": {
            "workflowCode": _TEXT,
            "workflowName": _TEXT,
            "workflowVersion": _NUMBER,
            "executionId": _NUMBER,
            "status": _TEXT,
            "failedAtNode": _TEXT,
            "errorCode": _TEXT,
            "errorMsg": _TEXT,
            "link": _TEXT,
            "earlierFailures": {"type": "array", "items": _TEXT},
        }
    }
    planner_notes = "{workflowCode, failedAtNode, errorMsg, link}. No workflowCodes means all."

    workflow_codes: Annotated[
        list[Code],
        Field(max_length=200),
        Hint(
            "Workflows to watch",
            "With none chosen, all the others.",
            names="workflows",
            action="inspect",
            checked_by="V28",
        ),
    ] = Field(default_factory=list)

    def watches(self, own_code: str, failed_code: str, earlier_failures: list[str]) -> bool:
        """Return whether this failure starts the workflow `own_code`."""
        if own_code == failed_code or own_code in earlier_failures:
            return False
        if self.workflow_codes:
            return failed_code in self.workflow_codes
        # Several that watch everything, and fail for one cause, would start each other in every order.
        return len(earlier_failures) <= 1

    def authorize(self, publisher: Identity) -> None:
        publisher.require(READ_RUNS)

    def example_payload(self, identity: Identity) -> Any:
        code = next(iter(self.workflow_codes), "example")
        run = Execution(
            pk=0,
            workflow_code=code,
            workflow_version=1,
            status=Status.FAILED.value,
            failed_at_node="example",
            error_code=FAILED_ON_PURPOSE,
        )
        return _payload(run, code, _("An example of an error."), [])


@receiver(signals.execution_ended)
def start_watchers(execution: Execution, **_signal: Any) -> None:
    if not failures.is_new_failure(execution):
        return
    payload: dict[str, Any] = {}
    for watcher in RunFailedTrigger.listeners(execution.tenant_id, ""):
        with starting.skipping_on_error(watcher):
            payload = payload or _payload_of(execution)
            trigger = arming.trigger_of(watcher)
            if isinstance(trigger, RunFailedTrigger) and trigger.watches(
                watcher.code, execution.workflow_code, payload["earlierFailures"]
            ):
                starting.deliver(watcher, trigger, payload, cause_depth=execution.trigger_depth)


def _payload_of(run: Execution) -> dict[str, Any]:
    definition = Definition.rows.of(run.tenant_id).only("name", "trigger_spec").get(pk=run.definition_id)
    error = Masker(run).masked_error(run.error_code, run.error_msg)
    earlier_failures = []
    if run.headless and isinstance(trigger := arming.trigger_of(definition), RunFailedTrigger):
        cause = Step.of(run).get(seq=1).writes[trigger.input_var]
        earlier_failures = [*cause["earlierFailures"], cause["workflowCode"]]
    return _payload(run, definition.name, error, earlier_failures)


def _payload(run: Execution, name: str, error: str, earlier_failures: list[str]) -> dict[str, Any]:
    return {
        "workflowCode": run.workflow_code,
        "workflowName": name,
        "workflowVersion": run.workflow_version,
        "executionId": run.pk,
        "status": run.status,
        "failedAtNode": run.failed_at_node,
        "errorCode": run.error_code,
        "errorMsg": error,
        "link": settings.AGENT_PUBLIC_URL + reverse("run", args=[run.pk]),
        "earlierFailures": earlier_failures,
    }
