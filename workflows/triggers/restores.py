"""Marks the triggers that may have fired after a restored backup was taken.

A marked schedule starts its one overdue run, and a marked poller the runs of its first poll, as restored
runs (`engine/restores.py`). So no firing is lost, and none repeats its writes unasked.
"""

from datetime import datetime

from django.db.models import Q

from agent_platform import clock
from workflows.models import Definition
from workflows.triggers import base


def mark(taken_at: datetime) -> int:
    """Mark the triggers that are overdue, and all that poll. Return how many."""
    pollers = [kind.type_name for kind in base.registered() if kind.polls]
    timed = Definition.rows.across_tenants().exclude(trigger_next_fire_at=None)
    suspect = timed.filter(Q(trigger_next_fire_at__lte=clock.now()) | Q(trigger_type__in=pollers))
    return suspect.update(trigger_backup_time=taken_at)


def unmark(definition: Definition) -> None:
    """Let a trigger's later runs go as usual, once it has caught up."""
    if definition.trigger_backup_time:
        definition.trigger_backup_time = None
        Definition.rows.of(definition.tenant_id).filter(pk=definition.pk).update(trigger_backup_time=None)
