"""Tells those who watch a run when it changes, even if the notification is lost.

One thread compares a small summary of every watched run each second, many in one query. So a watcher reads
nothing while its run stands still.
"""

import asyncio
import logging
import threading
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Count, Exists, OuterRef, QuerySet, Subquery

from agent_platform import pubsub, threads
from agent_platform.api import turns
from agent_platform.db.prepared import prepared
from tools.approvals.models import Task
from workflows.engine import transitions
from workflows.executions import reassignment
from workflows.models import Execution, Reassignment, Step, Wait

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RUNS_PER_QUERY = 32


class _Watcher:
    def __init__(self, execution: Execution, callback: Callable[[], object]) -> None:
        self.tenant_id, self.execution_id, self.callback = execution.tenant_id, execution.pk, callback
        self.summary: object = "unread"


_watchers: set[_Watcher] = set()
_lock = threading.Lock()
_is_polling = False


@contextmanager
def watch(
    execution: Execution, callback: Callable[[], object], topic: Callable[[int], str] = transitions.topic
) -> Iterator[None]:
    """Call `callback` when the run's topic is announced, and within a second of any change to the run."""
    global _is_polling
    watcher = _Watcher(execution, callback)
    try:
        with _lock:
            _watchers.add(watcher)
            if not _is_polling:
                threads.start("watching", _poll, inherit=False)
                _is_polling = True
        with pubsub.listen(topic(execution.pk), callback):
            yield
    finally:
        with _lock:
            _watchers.discard(watcher)


async def changes(execution: Execution, quiet_seconds: float) -> AsyncGenerator[bool, None]:
    """Yield True at once and after each change, and False after each `quiet_seconds` without one."""
    changed = asyncio.Event()
    changed.set()
    with watch(execution, turns.waker(changed)):
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(quiet_seconds):
                    await changed.wait()
            has_changed = changed.is_set()
            changed.clear()
            yield has_changed


def _poll() -> None:
    """Compare the summaries until nobody watches."""
    global _is_polling
    while True:
        time.sleep(POLL_SECONDS)
        by_tenant = defaultdict(list)
        with _lock:
            for watcher in _watchers:
                by_tenant[watcher.tenant_id].append(watcher)
            if not (_is_polling := bool(by_tenant)):
                return
        try:
            for tenant_id, watchers in by_tenant.items():
                _compare(tenant_id, watchers)
        except DatabaseError:
            with suppress(DatabaseError):
                connection.close()  # The next look makes up for this one.
        except Exception:
            logger.exception("The watched runs could not be read.")


def _compare(tenant_id: int, watchers: list[_Watcher]) -> None:
    ids = list({watcher.execution_id for watcher in watchers})
    summaries: dict[int, object] = {}
    for start in range(0, len(ids), RUNS_PER_QUERY):
        padded = (ids[start : start + RUNS_PER_QUERY] + [0] * RUNS_PER_QUERY)[:RUNS_PER_QUERY]
        summaries |= {row[0]: row for row in _summaries(tenant_id, *padded)}
    for watcher in watchers:
        if (summary := summaries.get(watcher.execution_id)) != watcher.summary:
            watcher.summary = summary
            watcher.callback()


@prepared
def _summaries(tenant_id: int, *ids: int) -> QuerySet[Execution, Any]:
    """Select each run's id, and values of which one changes whenever its events or its progress do."""
    run = OuterRef("pk")
    steps = Step.of(cast(int, run)).order_by("-seq")
    # These go by the run alone. Given the tenant too, SQLite would search all of its rows.
    reassignments = Reassignment.rows.across_tenants().filter(execution=run).order_by("-pk")
    tasks = (
        Task.rows.across_tenants().filter(instance__execution_id=run).exclude(status=Task.Status.OPEN.value)
    )
    stranded = Wait.rows.of(tenant_id).filter(reassignment.stranded(), execution=run, closed_seq=None)
    return (
        Execution.rows.of(tenant_id)
        .filter(pk__in=ids)
        .values_list(
            "pk",
            "status",
            "queued",
            "definition__status",
            Subquery(steps.values("seq")[:1]),
            Subquery(reassignments.values("pk")[:1]),
            Subquery(tasks.order_by().values("instance__execution_id").annotate(n=Count("pk")).values("n")),
            Exists(stranded),
        )
    )
