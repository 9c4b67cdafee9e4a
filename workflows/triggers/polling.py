"""Triggers that ask an outside system for news at intervals."""

from abc import abstractmethod
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import partial
from typing import Any, ClassVar

from django.db import transaction

from agent_platform.celery import app, nudge
from agent_platform.db import pool
from agent_platform.tenancy.identity import Identity
from workflows.models import Definition
from workflows.triggers import arming, restores, starting
from workflows.triggers.base import LARGE_FIELDS, Trigger


class PolledTrigger(Trigger):
    """A trigger whose `poll` a worker calls at intervals, for each armed version."""

    polls = True
    poll_interval: ClassVar[timedelta] = timedelta(minutes=1)

    @abstractmethod
    def poll(self, definition: Definition, publisher: Identity) -> Iterable[tuple[str, Any]]:
        """Yield a delivery key and a payload for each new item. It runs outside any transaction.

        Polls may overlap or be cut short, and a key that comes again starts nothing. An item's run is
        committed, or its skip recorded, before the next item is asked for.
        """

    def next_due(self, after: datetime) -> datetime:
        return after + self.poll_interval

    def on_due(self, definition: Definition, due: datetime) -> None:
        # In a task of its own, so that a slow peer delays no schedule. The next poll makes up for a lost one.
        expires = self.poll_interval.total_seconds()
        transaction.on_commit(
            partial(nudge, poll_trigger, definition.tenant_id, definition.pk, expires=expires)
        )


@app.task(name="workflows.poll_trigger", per_tenant=True)
def poll_trigger(tenant_id: int, definition_id: int) -> None:
    armed = Definition.rows.of(tenant_id).filter(pk=definition_id, trigger_armed=True)
    definition = armed.defer(*LARGE_FIELDS).first()
    if definition and isinstance(trigger := arming.trigger_of(definition), PolledTrigger):
        with starting.skipping_on_error(definition):
            publisher = starting.publisher(definition, trigger)
            pool.release()
            for delivery_key, payload in trigger.poll(definition, publisher):
                starting.deliver(definition, trigger, payload, delivery_key=delivery_key)
                if not armed.exists():
                    return
                pool.release()
            restores.unmark(definition)
