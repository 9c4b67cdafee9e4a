"""Reads the queue of runs that are due for a driver: those whose `wake_at` has passed.

A run joins it when it starts, is answered or is handed back, and when its lease runs out. Each workflow's
runs are a queue of their own, in the order in which they became due.
"""

from collections.abc import Container
from datetime import UTC, datetime
from typing import Any

from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.db.prepared import first, prepared
from agent_platform.fair_share import Share
from workflows.engine.transitions import HELD
from workflows.models import Execution

PAGE = 64
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)

Place = tuple[int, datetime]
"""A run's id and when it became due, which tell its present place in the queue from earlier ones."""


def due_shares() -> list[Share]:
    """Return the tenants' workflows that have a due run."""
    return [Share(*row) for row in _due_workflows(clock.now())]


def due_runs(share: Share, tried: Container[Place]) -> list[Place]:
    """Return the first of a workflow's due runs that have not been tried, in order."""
    since, now = _LONG_AGO, clock.now()
    while True:
        page = _page(share.tenant, share.workflow, since, now)
        untried = [place for place in page if place not in tried]
        if untried or len(page) < PAGE or page[-1][1] == since:
            return untried
        since = page[-1][1]


def find(execution_id: int) -> Execution | None:
    """Return an execution with only the fields that say whose queue it is in."""
    return first(_by_id(execution_id))


def due(now: datetime) -> QuerySet[Execution]:
    return Execution.rows.across_tenants().filter(wake_at__lte=now).exclude(HELD)


@prepared
def _due_workflows(now: datetime) -> QuerySet[Execution, Any]:
    return due(now).values_list("tenant_id", "workflow_code").distinct()


@prepared
def _page(tenant_id: Any, code: str, since: datetime, now: datetime) -> QuerySet[Execution, Any]:
    runs = due(now).filter(tenant_id=tenant_id, workflow_code=code, wake_at__gte=since)
    return runs.order_by("wake_at", "pk").values_list("pk", "wake_at")[:PAGE]


@prepared
def _by_id(execution_id: int) -> QuerySet[Execution]:
    return Execution.rows.across_tenants().filter(pk=execution_id).only("tenant", "workflow_code")
