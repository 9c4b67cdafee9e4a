"""The questions that a person answers to start a run or a trial by hand, in place of its trigger."""

from typing import Any

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.resources import KINDS
from agent_platform.tenancy.identity import Identity
from tools.records.forms import specs
from workflows.definitions import operations as definitions
from workflows.dsl.triggers import FormEventTrigger, ScheduleTrigger, Trigger
from workflows.executions import visibility
from workflows.models import Execution
from workflows.triggers.schedule import cron


def is_text(trigger: Trigger) -> bool:
    """Say whether the trigger's payload is plain text, as a chat message is."""
    return trigger.payload.get("type") == "string"


def example_payload(identity: Identity, trigger: Trigger) -> Any:
    """Return a payload of the trigger's shape to fill in. It names no real row."""
    match trigger:
        case ScheduleTrigger():
            time = _now_in(trigger.timezone)
            return {"triggerType": "schedule", "scheduledFireTime": time, "cron": trigger.cron}
        case FormEventTrigger():
            return {
                "formCode": trigger.form_code,
                "eventType": trigger.event_type,
                "dataId": None,
                "data": dict.fromkeys(_field_names(identity, trigger.form_code)),
            }
    return "" if is_text(trigger) else {}


def last_triggered(identity: Identity, code: str, trigger: Trigger) -> Execution | None:
    """Return the workflow's latest run that such a trigger started, among those that this member may read."""
    versions = definitions.versions_of(identity, code).filter(trigger_type=trigger.type_name)
    if isinstance(trigger, FormEventTrigger):
        versions = versions.filter(trigger_key=trigger.key)
    # A chat's run goes as the person who chats, so nothing tells it from one that they started by hand.
    runs = visibility.readable(identity).filter(
        workflow_code=code, definition__in=versions, headless=trigger.headless
    )
    return runs.defer("variable_snapshot").order_by("-pk").first()


def _now_in(zone_name: str) -> str:
    now = clock.now().replace(second=0, microsecond=0)
    try:
        return now.astimezone(cron.zone(zone_name)).isoformat()
    except PlatformError:  # A draft may name an unknown zone, which has its own finding.
        return now.isoformat()


def _field_names(identity: Identity, form_code: str) -> list[str]:
    form = next((each for each in KINDS["forms"].known_to(identity) if each.key == form_code.lower()), None)
    return [each.field for each in specs.parse(form.published or form.draft)] if form else []
