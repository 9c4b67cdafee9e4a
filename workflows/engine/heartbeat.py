"""Runs the thread that renews a worker's leases and watches deadlines while its drivers are in a step.

It has a connection of its own, renews all the leases in one transaction, and waits for no row's lock.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import monotonic, sleep

from django.conf import settings
from django.db import connection

from agent_platform import logs, pubsub, threads
from agent_platform.db import row_locks
from agent_platform.db.errors import is_transient
from workflows.engine import leases, transitions
from workflows.models import Execution

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25
# How often, at most, a run's row is told which node it is at.
REPORT_SECONDS = 1.0


class Hold:
    """A driver's hold on an execution. `watch` is called at every tick, on the heartbeat's thread."""

    def __init__(self, execution: Execution, watch: Callable[[], None]) -> None:
        self.execution, self.watch = execution, watch
        self.node = self.reported_node = ""
        self.renewed_at = monotonic()
        self.is_given_up = False
        self.is_over = False
        """The lease is lost, as to a cancel, or the driver has left. No step's result will be recorded."""
        self.wants_check = False
        """Someone else has written to the journal, which may have ended the run."""
        self.was_passed_over = False
        """Its row was locked at the last try, perhaps by the driver's own transaction."""

    def is_due(self, part: float) -> bool:
        """Return whether this part of the lease has gone by, or the run's row is to be seen to sooner."""
        age = monotonic() - self.renewed_at
        has_moved = age > REPORT_SECONDS and self.node != self.reported_node
        is_old = age > settings.AGENT_LEASE_SECONDS * part
        return not self.is_given_up and (has_moved or is_old or self.wants_check)


_lock = threading.Lock()
_holds: set[Hold] = set()
_running = False


@contextmanager
def beating(hold: Hold) -> Iterator[None]:
    global _running
    with _lock:
        _holds.add(hold)
        if not _running:
            threads.start("heartbeat", _run, inherit=False)
            _running = True
    try:
        yield
    finally:
        hold.is_over = True
        with _lock:
            _holds.remove(hold)


def held() -> list[Execution]:
    """Return the executions that this process is driving."""
    with _lock:
        return [hold.execution for hold in _holds]


def is_behind_with(execution_id: int) -> bool:
    """Return whether this process still drives the run, and its lease has only been kept from renewal."""
    late = monotonic() - settings.AGENT_LEASE_SECONDS * 2 / 3
    with _lock:
        return any(
            hold.renewed_at < late and hold.execution.pk == execution_id and not hold.is_given_up
            for hold in _holds
        )


def renew_due(holds: Sequence[Hold]) -> None:
    """Renew the leases that need it, and with them those that soon will, so that they fall into step."""
    if not any(hold.is_due(1 / 3) for hold in holds):
        return
    due, now = {hold: hold.node for hold in holds if hold.is_due(1 / 6)}, monotonic()
    for hold in due:
        hold.wants_check = False
    renewed, locked = leases.renew([(hold.execution, node) for hold, node in due.items()])
    for hold, node in due.items():
        subject = leases.subject(hold.execution.pk)
        hold.was_passed_over = hold.execution.pk in locked
        if hold.was_passed_over:
            row_locks.note(subject)
            continue
        row_locks.note_success(subject)
        if hold.execution.pk not in renewed:
            hold.is_over = True
        if node != hold.reported_node:
            pubsub.announce_progress(transitions.topic(hold.execution.pk))
        hold.renewed_at, hold.reported_node = now, node


def _run() -> None:
    global _running
    while True:
        sleep(tick := min(TICK_SECONDS, settings.AGENT_LEASE_SECONDS / 4))
        with _lock:
            holds = list(_holds)
            _running = bool(holds)
        if not holds:
            return
        with _surviving("Leases were not renewed."):
            renew_due(holds)
        # Many steps may overrun at once, and recording them all must not hold up the next renewal.
        tick_ends = monotonic() + 2 * tick
        for hold in holds:
            with logs.about(hold.execution.pk), _surviving("An overdue step was not given up."):
                hold.watch()
            if monotonic() > tick_ends:
                break


@contextmanager
def _surviving(consequence: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # An outage is logged once, and not at every tick.
        logger.log(logging.DEBUG if is_transient(error) else logging.ERROR, consequence, exc_info=True)
        connection.close()
