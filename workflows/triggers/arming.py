"""Which version of a code listens, and finding those that do."""

import re
from datetime import datetime
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import CharField, QuerySet, Value
from django.db.models.functions import Concat
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig
from workflows.analysis import versions
from workflows.dsl.reader import read
from workflows.dsl.triggers import (
    WEBHOOK_PATH,
    ChatTrigger,
    FormEventTrigger,
    ScheduleTrigger,
    Trigger,
    WebhookTrigger,
)
from workflows.models import Definition
from workflows.triggers import secret_rotation
from workflows.triggers.schedule import cron

_LARGE = ("dsl", "description")


def describe(draft: Definition) -> None:
    """Copy its trigger from its DSL into its columns."""
    draft.trigger_spec = draft.dsl.get("trigger")
    trigger = trigger_of(draft)
    draft.trigger_type, draft.trigger_key = (trigger.type_name, trigger.key) if trigger else ("", "")


def trigger_of(definition: Definition) -> Trigger | None:
    return read({"trigger": definition.trigger_spec})[0].trigger


def rearm(tenant_id: int, code: str) -> None:
    """Arm the effective version alone. The caller's transaction has locked all of the code's versions."""
    armed = Definition.rows.of(tenant_id).filter(code=code, trigger_armed=True)
    before, effective = armed.defer(*_LARGE).first(), versions.published(tenant_id, code).first()
    if before == effective:
        return
    armed.update(trigger_armed=False, webhook_path=None, trigger_next_fire_at=None)
    if before:  # Someone may have entered its secret again since it was armed.
        secret_rotation.note_listening(before, trigger_of(before))
    if effective is None or (trigger := trigger_of(effective)) is None:
        return
    secret_rotation.note_listening(effective, trigger)
    fields: dict[str, Any] = {"trigger_armed": True}
    if isinstance(trigger, WebhookTrigger):
        fields["webhook_path"] = trigger.path
    elif isinstance(trigger, ScheduleTrigger):
        fields["trigger_next_fire_at"] = _first_start(trigger, before)
    elif isinstance(trigger, ChatTrigger) and trigger.agent_id:
        _claim_agent(effective, trigger.agent_id)
    try:
        with transaction.atomic():
            Definition.rows.of(tenant_id).filter(pk=effective.pk).update(**fields)
    except IntegrityError:
        raise PlatformError(
            "WORKFLOW_WEBHOOK_PATH_TAKEN",
            _(
                "This would make %(name)s effective, but another workflow has taken its webhook path "
                "%(path)s. Nothing was changed. Disable %(name)s first, or publish a version with "
                "another path."
            )
            % {"name": effective, "path": trigger.key},
            status=409,
        ) from None


def _claim_agent(effective: Definition, agent_code: str) -> None:
    # Two codes share no row of their own, so they take turns on the tenant's: versions first, then this.
    list(AgentConfig.rows.of(effective.tenant_id).select_for_update().values_list("pk"))
    if holder := for_agent(effective.tenant_id, agent_code):
        raise PlatformError(
            "WORKFLOW_AGENT_TAKEN",
            _(
                "This would make %(name)s effective, but %(holder)s answers for the agent %(agent)s. "
                "Nothing was changed. Disable one of the two first."
            )
            % {"name": effective, "holder": holder, "agent": agent_code},
            status=409,
        )


def _first_start(trigger: ScheduleTrigger, before: Definition | None) -> datetime:
    """A schedule that stays the same keeps its place, so a start that has just come due isn't lost."""
    if before and before.trigger_next_fire_at:
        old = trigger_of(before)
        if isinstance(old, ScheduleTrigger) and (old.cron, old.timezone) == (trigger.cron, trigger.timezone):
            return before.trigger_next_fire_at
    return cron.next_after(trigger, clock.now())


def at_path(path: str) -> Definition | None:
    # Even MySQL's binary collation ignores trailing spaces.
    if not re.fullmatch(WEBHOOK_PATH, path):
        return None
    return first(_at_path(path))


@prepared
def _at_path(path: str) -> QuerySet[Definition]:
    return Definition.rows.across_tenants().defer(*_LARGE).filter(webhook_path=path)


def last_at_path(path: str) -> Definition | None:
    """Find the version that was most lately published or disabled with a path at which none listens."""
    if not re.fullmatch(WEBHOOK_PATH, path):
        return None
    versions = Definition.rows.across_tenants().filter(
        trigger_key=path, trigger_type=WebhookTrigger.type_name
    )
    latest = versions.exclude(status=Definition.Status.DRAFT).defer(*_LARGE).order_by("-update_time")[:10]
    return next((each for each in latest if each.trigger_key == path), None)  # MySQL ignores letter case.


def due_by(moment: datetime) -> QuerySet[Definition]:
    due = Definition.rows.across_tenants().filter(trigger_next_fire_at__lte=moment)
    return due.defer(*_LARGE).order_by("trigger_next_fire_at")


def on_form(tenant_id: int, form_code: str, event_type: str) -> list[Definition]:
    return _on_form(tenant_id, FormEventTrigger.key_of(form_code, event_type))


@prepared
def _on_form(tenant_id: int, key: str) -> QuerySet[Definition]:
    armed = Definition.rows.of(tenant_id).filter(trigger_armed=True, trigger_type=FormEventTrigger.type_name)
    return armed.filter(trigger_key=key).defer(*_LARGE)


def on_any_event(tenant_id: int, form_key: str) -> QuerySet[Definition]:
    endings = (FormEventTrigger.key_of("", event_type) for event_type in ("create", "update", "delete"))
    keys = [Concat(form_key, Value(ending), output_field=CharField()) for ending in endings]
    return Definition.rows.of(tenant_id).filter(trigger_armed=True, trigger_key__in=keys)


def for_agent(tenant_id: int, agent_code: str) -> Definition | None:
    armed = Definition.rows.of(tenant_id).filter(trigger_armed=True, trigger_type=ChatTrigger.type_name)
    return armed.filter(trigger_key=agent_code).defer(*_LARGE).first()
