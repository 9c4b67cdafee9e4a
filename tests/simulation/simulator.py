"""Runs the real engine on the real database, with its clock, threads and nudges in the hands of a seed.

All of it happens on one thread. A step's thread is a function that is called when the seed says so, and
while one process stands frozen, the others run inside the call that froze it, on another connection.
Several runs may go on at once, each with a world of its own, and on SQLite their writes may share a commit.
"""

import sys
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from queue import Empty
from random import Random
from types import SimpleNamespace

from django.db import OperationalError, connections
from django.db.models import Min

from agent_platform import clock, pubsub
from agent_platform.errors import PlatformError
from tests.simulation.commits import watched_connection
from tests.simulation.world import Broken, World, promise
from tests.simulation.write_queue import WriteQueue
from tests.support.runs import Crash
from tools import registry
from workflows.engine import driver, heartbeat, journal_sync, run_queue, transitions
from workflows.engine.driver import TURN_SECONDS
from workflows.engine.sweep import DELIVERY, sweep
from workflows.interpreter.entries import ENDED, RETRIABLE
from workflows.models import Event, Step

MAX_TURNS = 2000
# What a person is told whose request has been overtaken.
TOO_LATE = {"WORKFLOW_WAIT_CLOSED", "WORKFLOW_EXECUTION_STATE_INVALID"}
LOST_CONNECTION = 2013
ON_THE_CLOCK = ("workflows.engine.", "workflows.nodes.", "tools.gateway")


@dataclass(eq=False)
class Process:
    """One task of a worker, or one request to the server."""

    name: str
    world: World
    waiting: list
    """The writes that are queued for the lock in its worker."""
    carried: list = field(default_factory=list)
    """The processes whose writes are in its present transaction. What befalls that befalls them."""
    threads: list = field(default_factory=list)
    holds: list = field(default_factory=list)
    transaction: int = 0
    dead: bool = False
    thawed: bool = False
    has_lease: bool = False
    overtaken: bool = False
    steps_before: int = 0

    @property
    def members(self):
        return [self, *self.carried]


class Simulator:
    def __init__(self, monkeypatch):
        self.now = self._epoch = clock.now()
        self.worlds, self._processes = [], []
        self._connections = [connections["default"]]
        self._announce = pubsub.announce
        self._patch = patch = monkeypatch.setattr
        patch(clock, "now", lambda: self.now)
        for name, module in list(sys.modules.items()):
            if name.startswith(ON_THE_CLOCK) and hasattr(module, "monotonic"):
                patch(module, "monotonic", lambda: (self.now - self._epoch).total_seconds())
        patch(driver, "threads", SimpleNamespace(start=self._start_thread))
        patch(driver, "SimpleQueue", lambda: _Results(self))
        patch(heartbeat, "beating", self._beating)
        patch(transitions, "nudge", lambda task, pk: self._nudged.extend([pk] * self._copies()))
        patch(pubsub, "announce", lambda topic: [self._announce(topic) for _ in range(self._copies())])
        WriteQueue(self, patch)
        for name in ("echo", "note_add", "ring_bell"):
            served = replace(registry.TOOLS[name], function=partial(self._serve, name))
            monkeypatch.setitem(registry._tools, name, served)

    def close(self):
        for connection in self._connections[1:]:
            connection.really_close()

    def run(self, worlds, faults=None, after_commit=lambda: None):
        """Run each world's run to its end, and call `after_commit` after every commit.

        `faults` says what befalls which transaction, and without it all nudges arrive too.
        """
        self.worlds, self.random, self._after_commit = worlds, Random(worlds[0].case.seed), after_commit
        self._calm, self._faults = faults is None, faults or {}
        self._crowded = self.random.random() < 0.5 or len(worlds) > 1
        # Several runs take short turns, so that they are under way together.
        self._patch(driver, "TURN_SECONDS", TURN_SECONDS if len(worlds) == 1 else 0)
        self._patch(journal_sync, "LONG_JOURNAL", self.random.choice([1, 200]))
        self._nudged, self._transactions, self._deaths = [], 0, 0
        self._swept_at = None
        self.points = {}
        """By the number of its transaction: who made each commit, and its first write."""
        self.shared = {}
        """By the number of its transaction: how many runs had a write in each commit that was shared."""
        self._go_on(until=lambda: False)

    # Who acts next

    def _go_on(self, until):
        for _turn in range(MAX_TURNS):
            if until() or not (turn := self._next(self.worlds) or self._wait_for_a_sweep()):
                return
            self._as_process(*turn)
        raise Broken("every run ends", self._statuses())

    def let_another_act(self, waiting):
        """Give a turn to a run that has no write among those `waiting`, in the same worker as they."""
        busy = [waiter.process.world for waiter in waiting]
        self._look_at_the_queue()
        if turn := self._next([world for world in self.worlds if world not in busy]):
            self._as_process(*turn, waiting)

    def _next(self, worlds):
        """Return something that can be done at once for one of these worlds, and that world."""
        for world in self.random.sample(worlds, len(worlds)) if len(worlds) > 1 else worlds:
            if action := self._action_for(world):
                return action, world
        return None

    def _action_for(self, world):
        world.look()
        if (execution := world.execution) is None:
            return world.start
        if early := world.early_events():
            return early[0]
        if execution.pk in self._nudged:
            self._nudged.remove(execution.pk)
            return partial(driver.drive, execution.pk, lambda: self._crowded)
        if execution.status in ENDED:
            return world.retry if execution.status in RETRIABLE and not _entries(world, "retry") else None
        answers = world.answers()
        return self.random.choice(answers) if answers else None

    def _wait_for_a_sweep(self):
        unended = [world for world in self.worlds if world.execution.status not in ENDED]
        if not unended:
            return None
        if times := [at for world in unended for at in _due_times(world.execution) if at]:
            self.now = max(self.now, min(times))
        else:
            promise("every run ends", any(world.execution.queued for world in unended), self._statuses())
            # Only a sweep can help now, and it must commit something.
            promise("no queued run is stranded", self._swept_at != len(self.points), self._statuses())
            self._swept_at = len(self.points)
        return self.sweep, unended[0]

    def _statuses(self):
        return [world.execution and world.execution.status for world in self.worlds]

    def sweep(self):
        """Do what beat's sweep and a dispatcher's look at the queue do."""
        sweep()
        self._look_at_the_queue()

    def _look_at_the_queue(self):
        due = (pk for share in run_queue.due_shares() for pk, _at in run_queue.due_runs(share, set()))
        self._nudged += [pk for pk in due if pk not in self._nudged]

    def _as_process(self, action, world, waiting=None):
        process = Process(getattr(action, "func", action).__name__, world, waiting or [])
        self._processes.append(process)
        if len(self._connections) == len(self._processes):
            self._connections.append(watched_connection(self._connections[0], self))
        connections["default"] = self._connections[len(self._processes)]
        try:
            try:
                action()
            except Crash:
                # Of the requests that were on their way, some get out.
                process.threads = [thread for thread in process.threads if self.random.random() < 0.5]
            except PlatformError as refusal:
                if refusal.code not in TOO_LATE:
                    raise
            except OperationalError as error:
                if error.args != (LOST_CONNECTION,):
                    raise
            while process.threads:
                self.finish_a_thread()
        finally:
            self._processes.pop()
            connections["default"] = self._connections[len(self._processes)]

    # At a commit

    def begins(self):
        process = self.process
        if process.dead:
            raise Crash
        process.transaction = self._transactions = self._transactions + 1
        self._suffer("freeze-before")
        if process.name == "drive" and not self._calm and self.random.random() < 0.1:
            for answer in process.world.answers()[:1]:
                self._as_process(answer, process.world)
        self._suffer("cancel")
        self._suffer("cancel-and-undo")
        for member in process.members:
            if member.overtaken:
                member.steps_before = _entries(member.world, "step")

    def commits(self, statement):
        process = self.process
        self.points[process.transaction] = f"{' + '.join(each.name for each in process.members)}: {statement}"
        if process.carried:
            self.shared[process.transaction] = len(process.members)
        self._suffer("crash-before")
        self._suffer("refused")

    def committed(self):
        for member in self.process.members:
            member.has_lease = member.name == "drive"  # A driver's first commit is its claim.
            if member.overtaken:
                steps = _entries(member.world, "step")
                promise("an overtaken driver commits no step", steps == member.steps_before)
        self._after_commit()
        self._suffer("crash-after")
        self._suffer("unanswered")
        self._suffer("freeze-after")

    def _suffer(self, fault):
        process = self.process
        if self._faults.get(process.transaction) != fault:
            return
        if fault.startswith("crash"):
            self._deaths += 1
            for member in process.members:
                member.dead = True
            raise Crash
        if fault in ("refused", "unanswered"):
            raise OperationalError(LOST_CONNECTION)
        if fault.startswith("freeze"):
            self._freeze()
        elif process.world.execution:
            cancel = partial(process.world.cancel, compensate=fault == "cancel-and-undo")
            self._as_process(cancel, process.world)

    def _freeze(self):
        """Thaw when the runs have ended; or midway, once this one is taken over and a process has died."""
        deaths, own = self._deaths, self.process.world
        claims = {world: _entries(world, "claim") for world in self.worlds}

        def is_claimed(world):
            return _entries(world, "claim") > claims[world]

        self._go_on(until=lambda: self._deaths > deaths and is_claimed(own))
        for held_up in self._processes:
            held_up.thawed = True
            held_up.overtaken |= held_up.has_lease and is_claimed(held_up.world)

    # What the engine is given in place of time, threads and a broker

    @property
    def process(self):
        return self._processes[-1]

    @property
    def is_running(self):
        return bool(self._processes)

    def pass_time(self, seconds):
        self.now += timedelta(seconds=seconds)
        if not connections["default"].in_atomic_block:
            heartbeat.renew_due(self.process.holds)
            for hold in self.process.holds:
                hold.watch()

    def finish_a_thread(self):
        threads = self.process.threads
        threads.pop(self.random.randrange(len(threads)))()

    def _start_thread(self, name, work):
        threads = self.process.threads
        threads.append(work)

        def join(timeout):
            if work in threads:
                threads.remove(work)
                work()

        return SimpleNamespace(name=name, join=join)

    @contextmanager
    def _beating(self, hold):
        holds = self.process.holds
        holds.append(hold)
        try:
            yield
        finally:
            holds.remove(hold)

    def _copies(self):
        return 1 if self._calm else self.random.choice([0, 1, 1, 2])

    def _serve(self, tool, call, args):
        promise("an overtaken driver sends nothing", tool != "ring_bell" or not self.process.overtaken, args)
        self.pass_time(self.random.choice([0, 0, 0, 0.1, 0.1, 2.5]))
        return self.process.world.serve(tool, call, args.text, self.process.thawed)


def _entries(world, kind):
    return Step.of(world.execution).filter(kind=kind).count() if world.execution else 0


def _due_times(execution):
    timer = execution.waits.filter(closed_seq=None).aggregate(at=Min("due_at"))["at"]
    sent = Event.rows.of(execution.tenant_id).filter(delivered=False).aggregate(at=Min("create_time"))["at"]
    return execution.wake_at, timer, sent and sent + DELIVERY


class _Results:
    """A driver's queue. Its threads get on while it looks, and time passes while it waits."""

    def __init__(self, simulator):
        self._simulator, self._items = simulator, deque()
        self.put = self._items.append

    def empty(self):
        if self._simulator.process.threads and self._simulator.random.random() < 0.3:
            self._simulator.finish_a_thread()
        return not self._items

    def get_nowait(self):
        if self.empty():
            raise Empty
        return self._items.popleft()

    def get(self, timeout):
        if not self._items and self._simulator.process.threads:
            self._simulator.finish_a_thread()
        elif not self._items:
            self._simulator.pass_time(timeout)
        return self.get_nowait()
