"""Starts the workflows that listen to a form, in the transaction that changes its row."""

from typing import Any

from django.dispatch import receiver

from tools.records.signals import FormEvent, followers, row_changed
from workflows.triggers import arming, starting

followers.append(arming.on_any_event)


@receiver(row_changed)
def start_listeners(event: FormEvent, **_signal: Any) -> None:
    if arming.on_any_event in event.idle_followers:
        return
    payload = {
        "formCode": event.form_code,
        "eventType": event.event_type,
        "dataId": event.data_id,
        "data": event.data,
    }
    for definition in arming.on_form(event.identity.tenant_id, event.form_code, event.event_type):
        if trigger := arming.trigger_of(definition):
            starting.start_or_skip(definition, trigger, payload, depth=event.depth + 1)
