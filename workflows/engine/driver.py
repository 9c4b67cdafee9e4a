"""Holds one execution's lease, and makes its moves until it ends or can only wait."""

import logging
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agent_platform import clock, fair_share, logs, pubsub, sending, threads
from agent_platform.celery import stopping
from agent_platform.db import outages, pool, row_locks
from agent_platform.db.errors import is_disk_full, is_transient
from agent_platform.effects import Effect
from agent_platform.errors import PlatformError
from agent_platform.llm.calls import Purpose
from agent_platform.signals import abandoning
from agent_platform.tenancy.identity import Identity
from tools.bindings import RunDigests
from tools.changes import Rehearsal
from tools.gateway import Gateway
from workflows.analysis import versions
from workflows.analysis.preview import Preview
from workflows.engine import heartbeat, leases, load_failures, restores, transitions, waits
from workflows.engine.attempts import Attempt, limit_reached
from workflows.engine.branch_threads import BranchThreads
from workflows.engine.journal_sync import JournalSync, salvage
from workflows.engine.leases import LeaseLost
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import StepStatus, WaitKind
from workflows.interpreter.machine import Machine
from workflows.interpreter.tree import Move, NodeTask
from workflows.models import Execution, Wait
from workflows.nodes.base import Run

logger = logging.getLogger(__name__)

MAX_RECOVERIES = 5
# How long an execution keeps a thread that others are queueing for.
TURN_SECONDS = 2.0
# A step is told its deadline. This much later it is given up, whether it has noticed or not.
GRACE_SECONDS = 1.0
POLL_SECONDS = 0.5
# How often a read that hangs looks whether its run still goes on.
ABANDON_SECONDS = 2.0
# A nearly full disk may have room for a claim and never for a step's result, so that step is repeated slowly.
FULL_DISK_SECONDS = 5.0
# The driver waits for shorter timers itself: the sweep is too coarse, and a brief back-off is no suspension.
SHORT_TIMER_SECONDS = 1.0
SHORT_BACKOFF_SECONDS = 5.0


def drive(execution_id: int, others_wait: Callable[[], bool] = lambda: False) -> bool:
    """Drive an execution as far as it can go now. Return False if its lease could not be claimed.

    While `others_wait` for the worker's threads or connections, a long run takes turns with them.
    """
    with logs.about(execution_id):
        execution = None if heartbeat.is_behind_with(execution_id) else leases.claim(execution_id)
        if execution is None:
            return False
        try:
            with fair_share.charged_to(execution.share):
                Driver(execution, others_wait).drive()
        except LeaseLost:
            logger.info("The run has passed to someone else.")
        except Exception:
            logger.exception("The driver crashed.")
            connection.close()
            with suppress(DatabaseError):
                leases.forfeit(execution)
    return True


@receiver(abandoning)
def _hand_all_back(**_signal: Any) -> None:
    """Give up the leases of the drivers that are still in a step. The next claim fences them."""
    held = heartbeat.held()
    # Those whose row is locked come last, as the process may end before it is free.
    for execution in [run for run in held if not row_locks.attempt(leases.subject(run.pk), _cut_short, run)]:
        _cut_short(execution)


def _cut_short(execution: Execution) -> None:
    leases.hand_back(execution, cut_short=True)
    with logs.about(execution.pk):
        logger.info("Handed back in the middle of a step.")


def _run_of(execution: Execution, machine: Machine) -> Run:
    pinned, trigger = RunDigests(machine.approvals.rebound, execution.pinned or {}), machine.graph.trigger
    agent_code = trigger.billed_agent() if trigger else ""
    purpose = Purpose("workflow", execution.workflow_code, execution.pk, agent_code)
    gateway = Gateway(
        execution.user_id, execution.tenant_id, depth=execution.trigger_depth, pinned=pinned, purpose=purpose
    )
    return Run(gateway, execution.key.hex, purpose, pinned)


class Driver:
    def __init__(self, execution: Execution, others_wait: Callable[[], bool]) -> None:
        self._execution = execution
        self._others_wait = others_wait
        self._preview: Preview | None = None
        self._stalled = execution.recoveries > MAX_RECOVERIES
        self._threads: dict[Attempt, threads.Thread] = {}
        self._results: SimpleQueue[tuple[Attempt, NewEntry | Exception] | None] = SimpleQueue()
        self._branches = BranchThreads(execution.share, lambda: self._results.put(None))
        # The step that this thread is running itself. Whoever pops it records what came of it.
        self._inline: list[Attempt] = []
        # The intents of the outside writes under way, from just before their commit.
        self._intents: dict[Attempt, NewEntry] = {}
        self._timers: list[Wait] = []
        self._hold = heartbeat.Hold(execution, self._watch)
        self._began = monotonic()

    def drive(self) -> None:
        with heartbeat.beating(self._hold), closing(self._branches):
            try:
                self._drive()
            except DatabaseError as error:
                if not is_transient(error):
                    raise
                self._stop_after_database_error(error)

    def _drive(self) -> None:
        if self._execution.recoveries > 2 * MAX_RECOVERIES:
            load_failures.fail(self._execution, _stalled())
            return
        try:
            self._sync = JournalSync.load(self._execution)
        except PlatformError as error:
            load_failures.fail(self._execution, error)
            return
        self._machine = self._sync.machine
        self._run = _run_of(self._execution, self._machine)
        self._began = monotonic()
        if self._execution.taken_over:
            self._sync.journal.opened += waits.without_text(self._execution.waits.filter(closed_seq=None))
        with (
            pubsub.listen(transitions.driver_topic(self._execution.pk), self._on_news),
            restores.inherited_from(self._machine),
        ):
            while self._advance():
                pass

    def _stop_after_database_error(self, error: DatabaseError) -> None:
        """Keep the lease until the outside writes under way have their results, or are withdrawn unsent."""
        if not is_disk_full(error):
            logger.warning("The database was busy or away %s. The run goes on from its journal.", error)
        elif self._execution.taken_over:
            stopping.wait(FULL_DISK_SECONDS)
        for attempt, thread in self._threads.items():
            if attempt.effect.writes:
                thread.join(attempt.context.deadline + GRACE_SECONDS - monotonic())
        entries = [attempt.result for attempt in self._threads if attempt.result]
        unfinished = ((attempt, intent) for attempt, intent in self._intents.items() if not attempt.result)
        entries += filter(None, (attempt.withdraw(intent) for attempt, intent in unfinished))
        if hasattr(self, "_sync"):
            entries += self._sync.pending
        # An outage is no fault of the run's. Other trouble counts, or a step that causes it would never end.
        outages.retry_until_available(lambda: salvage(self._execution, entries, blameless=self._met_outage()))

    def _met_outage(self) -> bool:
        return outages.seen_within(monotonic() - self._began)

    def _advance(self) -> bool:
        """Make the next move, commit or wait. Return False once the lease is given up."""
        sync, machine = self._sync, self._machine
        leaving = stopping.is_set() or (monotonic() - self._began > TURN_SECONDS and self._others_wait())
        if self._hold.was_passed_over:
            # A run that writes without a pause keeps its own row locked, except here between its steps.
            heartbeat.renew_due([self._hold])
            self._hold.was_passed_over = False
        if sync.journal.opened:
            self._handle_new_waits()
        elif not self._results.empty():
            self._collect(0)
        elif self._may_move(leaving):
            self._move(next(iter(machine.ready)))
        elif sync.pending:
            sync.commit()
        elif self._threads or (self._timers and not leaving and not machine.settled):
            self._collect(self._timeout())
        elif machine.ready:
            sync.hand_back()
            return False
        elif machine.must_undo:
            sync.begin_undoing()
        else:
            return not sync.rest()
        return True

    # Moves

    def _may_move(self, leaving: bool) -> bool:
        machine, running = self._machine, len(self._threads)
        wanted = bool(machine.ready) and not leaving and running < machine.graph.settings.max_parallelism
        # One step at a time needs no slot, so every run that is being driven can get on.
        if wanted and running:
            return self._branches.reserve()
        self._branches.close()
        return wanted

    def _move(self, task: NodeTask) -> None:
        attempt = Attempt(task, self._run, partial(leases.confirm, self._execution))
        if task.move is Move.ABANDON:
            # A cancel may close many waits, which then share a commit.
            batch = [each for each in islice(self._machine.ready, 100) if each.move is Move.ABANDON]
            self._sync.decide(*(Attempt(each, self._run).abandon() for each in batch))
        elif entry := attempt.move(self._machine):
            self._sync.record(entry)
        else:
            self._start(attempt)

    def _start(self, attempt: Attempt) -> None:
        task, sync = attempt.task, self._sync
        try:
            identity = self._admit()
        except PlatformError as refusal:
            entry: NewEntry | None = attempt.refuse(refusal)
        else:
            entry = attempt.prepare()
        if task.opened and task.move is Move.RECOVER:
            # It must have been safe to repeat when it was sent, and not only by a later edit.
            effects = {task.opened.detail.get("intent"), attempt.effect}
            entry = attempt.lost() if entry or effects != {Effect.REPEATABLE} else None
        if self._machine.may_have_run(task) and attempt.writes_outside:
            entry = attempt.restored(self._machine.backup_time)
        if not entry and (attempt.node.is_gate or attempt.node.shows_manifest):
            self._preview = self._preview or versions.preview_of(self._execution, identity)
            attempt.freeze(self._preview, self._machine, Rehearsal(identity))
        if entry:
            sync.record(entry)
        elif attempt.effect is Effect.DATABASE:
            self._write(attempt)
        elif self._may_begin(attempt):
            self._hold.node = task.node.id
            if attempt.node.instant:
                self._record(attempt, attempt.run())
            elif task.alone:
                self._run_inline(attempt)
            else:
                self._machine.take(task)
                work = self._branches.in_reserved_slot(partial(self._run_in_thread, attempt))
                self._threads[attempt] = threads.start(task.path, work)

    def _admit(self) -> Identity:
        """Return the identity that the next step runs as, or raise the reason why no step may start."""
        if self._stalled:
            self._stalled = False
            raise _stalled()
        if refusal := limit_reached(self._machine):
            raise refusal
        return self._run.gateway.identity()

    def _may_begin(self, attempt: Attempt) -> bool:
        """Commit all that the step's effects depend on. Return False if others, such as a cancel, wrote."""
        if attempt.effect is Effect.NONE:
            return True
        if attempt.effect is Effect.READ or attempt.task.opened:
            return self._sync.commit()
        self._intents[attempt] = attempt.intent()
        if not (is_committed := self._sync.decide(self._intents[attempt])):
            del self._intents[attempt]
        return is_committed

    def _write(self, attempt: Attempt) -> None:
        """Run a database write and commit it together with its entry, which makes it exactly once."""
        self._hold.node = attempt.task.node.id
        with transaction.atomic():
            entry = attempt.run()
            if monotonic() > attempt.context.deadline:
                entry = attempt.overran()
            if entry.status != StepStatus.FAILURE:
                self._sync.record(entry, at_once=True)
                return
            transaction.set_rollback(True)
        self._sync.record(entry, at_once=True)

    def _run_inline(self, attempt: Attempt) -> None:
        """Run the only active step on this thread, which saves one. The heartbeat watches the deadline."""
        self._inline.append(attempt)
        try:
            entry = self._run_step(attempt)
        finally:
            mine = self._take_inline(attempt)
        if not mine:
            raise LeaseLost
        self._record(attempt, entry, at_once=attempt.effect is not Effect.NONE)

    def _run_step(self, attempt: Attempt) -> NewEntry:
        """Run a step. A read that hangs is dropped once the run is over, which frees its thread."""
        if attempt.effect is not Effect.READ:
            return attempt.run()
        with sending.wanted_while(lambda: not self._hold.is_over, ABANDON_SECONDS):
            return attempt.run()

    def _record(self, attempt: Attempt, entry: NewEntry, *, at_once: bool = False) -> None:
        self._intents.pop(attempt, None)
        self._sync.record(entry, at_once=at_once)

    def _take_inline(self, attempt: Attempt) -> bool:
        try:
            self._inline.remove(attempt)
        except ValueError:
            return False
        return True

    def _run_in_thread(self, attempt: Attempt) -> None:
        try:
            self._results.put((attempt, self._run_step(attempt)))
        except Exception as error:
            self._results.put((attempt, error))

    # Waiting

    def _on_news(self) -> None:
        self._hold.wants_check = bool(self._inline)  # Otherwise this driver reads the news itself.
        self._results.put(None)

    def _timeout(self) -> float:
        now = clock.now()
        timers = ((wait.due_at - now).total_seconds() for wait in self._timers if wait.due_at)
        deadlines = (attempt.context.deadline + GRACE_SECONDS - monotonic() for attempt in self._threads)
        return max(0, min(POLL_SECONDS, *timers, *deadlines))

    def _collect(self, timeout: float) -> None:
        """Record, in one commit, the steps that have ended; or else read what others have written."""
        if timeout:
            pool.release()
        results = []
        with suppress(Empty):
            results.append(self._results.get(timeout=timeout))
            while True:
                results.append(self._results.get_nowait())
        overdue = [each for each in self._threads if monotonic() >= each.context.deadline + GRACE_SECONDS]
        ended = {attempt: attempt.overran() for attempt in overdue} | dict(filter(None, results))
        for attempt, result in ended.items():
            if self._threads.pop(attempt, None):
                if isinstance(result, Exception):
                    raise result
                self._record(attempt, result)
        if any(attempt.effect is not Effect.NONE for attempt in ended):
            self._sync.commit()
        due = [wait for wait in self._timers if wait.due_at and wait.due_at <= clock.now()]
        for wait in due:
            self._timers.remove(wait)
            waits.expire(wait)
        if due or not results or None in results:
            self._sync.catch_up()

    def _handle_new_waits(self) -> None:
        opened = self._sync.journal.opened
        for wait in opened:
            if wait.kind == WaitKind.EVENT:
                waits.take_event(wait)
            elif wait.kind == WaitKind.TIMER and wait.due_at:
                task = self._machine.tasks.get(wait.path)
                short = SHORT_TIMER_SECONDS if task and task.opened else SHORT_BACKOFF_SECONDS
                if (wait.due_at - wait.create_time).total_seconds() < short:
                    self._timers.append(wait)
        opened.clear()

    # On the heartbeat's thread

    def _watch(self) -> None:
        for attempt in list(self._inline):
            if monotonic() > attempt.context.deadline + GRACE_SECONDS:
                row_locks.attempt(leases.subject(self._execution.pk), self._give_up, attempt)

    def _give_up(self, attempt: Attempt) -> None:
        """Record that the step has overrun. This driver's thread is stuck in it, so another must go on."""
        leases.lock_at_once(self._execution.pk)
        if self._take_inline(attempt):
            self._hold.is_given_up = True  # Should the rest fail, the lease runs out.
            with suppress(LeaseLost):
                self._sync.record(attempt.overran(), at_once=True)
                leases.hand_back(self._execution)


def _stalled() -> PlatformError:
    message = _(
        "Its worker was lost again and again without finishing a step. See the workers' logs, then retry."
    )
    return PlatformError("WORKFLOW_RECOVERY_EXHAUSTED", message)
