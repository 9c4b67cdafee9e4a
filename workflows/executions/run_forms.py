"""Helpers for the form that stands in for a trigger's payload when a person starts a run or a trial."""

from agent_platform.tenancy.identity import Identity
from workflows.definitions import operations as definitions
from workflows.executions import visibility
from workflows.models import Execution
from workflows.triggers.base import Trigger, stored_key


def is_text(trigger: Trigger) -> bool:
    """Say whether the trigger's payload is plain text, as a chat message is."""
    return trigger.payload.get("type") == "string"


def last_triggered(identity: Identity, code: str, trigger: Trigger) -> Execution | None:
    """Return the workflow's latest run that such a trigger started, among those that this member may read."""
    versions = definitions.versions_of(identity, code).filter(trigger_type=trigger.type_name)
    if trigger.key_shapes_payload:
        versions = versions.filter(trigger_key=stored_key(trigger.key))
    # Where the trigger isn't headless, nothing tells its runs from those that were started by hand.
    runs = visibility.readable(identity).filter(
        workflow_code=code, definition__in=versions, headless=trigger.headless
    )
    return runs.defer("variable_snapshot").order_by("-pk").first()
