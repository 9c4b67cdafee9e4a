"""Keeps each code's effective version, and no other, listening for its trigger."""

from datetime import datetime, timedelta
from typing import Any

from django.utils.translation import gettext as _

from agent_platform import clock, surrogates
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import AgentConfig
from workflows.analysis import versions
from workflows.dsl.reader import read_trigger
from workflows.dsl.triggers import BrokenTrigger, type_name_of
from workflows.models import Definition
from workflows.triggers.base import LARGE_FIELDS, MAX_TYPE_LENGTH, Trigger, stored_key

UNREADABLE_RETRY = timedelta(hours=1)


class UnreadableTrigger(Trigger):
    """Stands for a stored `BrokenTrigger`. It refuses every start, with the reason."""

    type_name = BrokenTrigger.type_name
    payload_source = BrokenTrigger.payload_source

    cause: str

    def authorize(self, publisher: Identity) -> None:
        raise self._error()

    def next_due(self, after: datetime) -> datetime:
        """Stay due from time to time, so that a timed trigger goes on once its plug-in is back."""
        return after + UNREADABLE_RETRY

    def on_due(self, definition: Definition, due: datetime) -> None:
        raise self._error()

    def _error(self) -> PlatformError:
        message = _("The trigger cannot be read. A plug-in may be missing. %(cause)s") % {"cause": self.cause}
        return PlatformError("WORKFLOW_DEFINITION_UNREADABLE", message, status=409)


def trigger_from(spec: Any) -> Trigger | None:
    """Return the trigger that a definition's `trigger` key holds. None means that it has no trigger."""
    trigger, findings = read_trigger(spec)
    if trigger is None or isinstance(trigger, Trigger):
        return trigger
    cause = next(finding.message for finding in findings if finding.severity == "ERROR")
    return UnreadableTrigger.model_construct(cause=cause)


def trigger_of(definition: Definition) -> Trigger | None:
    return trigger_from(definition.trigger_spec)


def fill_columns(definition: Definition) -> None:
    """Copy a definition's trigger from its DSL into the columns by which it is found, without saving."""
    spec = definition.trigger_spec = definition.dsl.get("trigger")
    trigger = trigger_from(spec)
    definition.trigger_type = surrogates.escape(type_name_of(spec))[:MAX_TYPE_LENGTH] if trigger else ""
    definition.trigger_key = stored_key(trigger.key) if trigger else ""


def rearm(tenant_id: int, code: str) -> None:
    """Arm the effective version alone. The caller's transaction has locked all of the code's versions."""
    armed = Definition.rows.of(tenant_id).filter(code=code, trigger_armed=True)
    before, effective = armed.defer(*LARGE_FIELDS).first(), versions.published(tenant_id, code).first()
    if before == effective:
        return
    armed.update(trigger_armed=False, webhook_path=None, trigger_next_fire_at=None)
    if before and (former := trigger_of(before)):
        former.on_disarmed(before)
    if effective is None or (trigger := trigger_of(effective)) is None:
        return
    if trigger.exclusive and trigger.key:
        _claim_key(effective, trigger)
    row = Definition.rows.of(tenant_id).filter(pk=effective.pk)
    row.update(trigger_armed=True, trigger_next_fire_at=_first_due(trigger, before))
    trigger.on_armed(effective)


def _claim_key(effective: Definition, trigger: Trigger) -> None:
    # Two codes share no row of their own, so they take turns on the tenant's: versions first, then this.
    list(AgentConfig.rows.of(effective.tenant_id).select_for_update().values_list("pk"))
    if holder := trigger.holder(effective.tenant_id, trigger.key):
        raise trigger.explain_conflict(effective, holder)


def _first_due(trigger: Trigger, before: Definition | None) -> datetime | None:
    """Return the first due time. An unchanged timetable keeps its own, so that one just due isn't lost."""
    if before and before.trigger_next_fire_at:
        former = trigger_of(before)
        if former and type(former) is type(trigger) and trigger.has_timetable_of(former):
            return before.trigger_next_fire_at
    return trigger.next_due(clock.now())
