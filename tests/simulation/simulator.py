"""Runs the real engine on the real database, with its clock, threads and nudges in the hands of a seed.

All of it happens on one thread. A step's thread is a function that is called when the seed says so, and
while one process stands frozen, the others run inside the call that froze it, on another connection.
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

from django.db import connections
from django.db.models import Min

from agent_platform import clock, pubsub
from agent_platform.errors import PlatformError
from tests.simulation.commits import watched_connection
from tests.simulation.world import Broken, promise
from tests.support.runs import Crash
from tools import registry
from workflows.engine import driver, heartbeat, journal_sync, run_queue, transitions
from workflows.engine.sweep import DELIVERY, sweep
from workflows.interpreter.entries import ENDED, RETRIABLE
from workflows.models import Event, Step

MAX_TURNS = 2000
# What a person is told whose request has been overtaken.
TOO_LATE = {"WORKFLOW_WAIT_CLOSED", "WORKFLOW_EXECUTION_STATE_INVALID"}
ON_THE_CLOCK = ("workflows.engine.", "workflows.nodes.", "tools.gateway")


@dataclass
class Process:
    """One task of a worker, or one request to the server."""

    name: str
    threads: list = field(default_factory=list)
    beats: list = field(default_factory=list)
    transaction: int = 0
    dead: bool = False
    thawed: bool = False
    has_lease: bool = False
    overtaken: bool = False
    steps_before: int = 0


class Simulator:
    def __init__(self, monkeypatch):
        self.now = self._epoch = clock.now()
        self._processes = []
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
        for name in ("echo", "note_add", "ring_bell"):
            served = replace(registry.TOOLS[name], function=partial(self._serve, name))
            monkeypatch.setitem(registry._tools, name, served)

    def close(self):
        for connection in self._connections[1:]:
            connection.really_close()

    def run(self, world, faults=None):
        """To its end. `faults` says what befalls which transaction, and without it all nudges arrive too."""
        self.world, self.random = world, Random(world.case.seed)
        self._calm, self._faults = faults is None, faults or {}
        self._crowded = self.random.random() < 0.5
        self._patch(journal_sync, "LONG_JOURNAL", self.random.choice([1, 200]))
        self._nudged, self._transactions, self._deaths = [], 0, 0
        self.points = {}
        """By the number of its transaction: who made each commit, and its first write."""
        self._go_on(until=lambda: False)

    # Who acts next

    def _go_on(self, until):
        for _turn in range(MAX_TURNS):
            if until() or not (action := self._next()):
                return
            self._as_process(action)
        raise Broken("every run ends", self.world.execution.status)

    def _next(self):
        world = self.world
        world.look()
        if (execution := world.execution) is None:
            return world.start
        if early := world.early_events():
            return early[0]
        if self._nudged:
            return partial(driver.drive, self._nudged.pop(), lambda: self._crowded)
        if execution.status in ENDED:
            return world.retry if execution.status in RETRIABLE and not self._entries("retry") else None
        if answers := world.answers():
            return self.random.choice(answers)
        self.now = max(self.now, self._next_due(execution))
        return self.sweep

    def sweep(self):
        """Do what beat's sweep and a dispatcher's look at the queue do."""
        sweep()
        self._nudged += [
            pk for share in run_queue.due_shares() for pk, _at in run_queue.due_runs(share, set())
        ]

    def _next_due(self, execution):
        timer = execution.waits.filter(closed_seq=None).aggregate(at=Min("due_at"))["at"]
        sent = Event.rows.of(execution.tenant_id).filter(delivered=False).aggregate(at=Min("create_time"))
        if times := [at for at in (execution.wake_at, timer, sent["at"] and sent["at"] + DELIVERY) if at]:
            return min(times)
        raise Broken("every run ends", execution.status)

    def _as_process(self, action):
        process = Process(getattr(action, "func", action).__name__)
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
            for answer in self.world.answers()[:1]:
                self._as_process(answer)
        self._suffer("cancel")
        self._suffer("cancel-and-undo")
        if process.overtaken:
            process.steps_before = self._entries("step")

    def commits(self, statement):
        self.points[self.process.transaction] = f"{self.process.name}: {statement}"
        self._suffer("crash-before")

    def committed(self):
        process = self.process
        process.has_lease = process.name == "drive"  # A driver's first commit is its claim.
        if process.overtaken:
            promise("an overtaken driver commits no step", self._entries("step") == process.steps_before)
        self._suffer("crash-after")
        self._suffer("freeze-after")

    def _suffer(self, fault):
        process = self.process
        if self._faults.get(process.transaction) != fault:
            return
        if fault.startswith("crash"):
            process.dead, self._deaths = True, self._deaths + 1
            raise Crash
        if fault.startswith("freeze"):
            # It thaws when the run has ended; or midway, once it is overtaken and another process has died.
            deaths, claims = self._deaths, self._entries("claim")
            self._go_on(until=lambda: self._deaths > deaths and self._entries("claim") > claims)
            for held_up in self._processes:
                held_up.thawed = True
                held_up.overtaken |= held_up.has_lease and self._entries("claim") > claims
        elif self.world.execution:
            self._as_process(partial(self.world.cancel, compensate=fault == "cancel-and-undo"))

    def _entries(self, kind):
        execution = self.world.execution
        return Step.of(execution).filter(kind=kind).count() if execution else 0

    # What the engine is given in place of time, threads and a broker

    @property
    def process(self):
        return self._processes[-1]

    def pass_time(self, seconds):
        self.now += timedelta(seconds=seconds)
        if not connections["default"].in_atomic_block:
            for beat in self.process.beats:
                beat()

    def finish_a_thread(self):
        threads = self.process.threads
        threads.pop(self.random.randrange(len(threads)))()

    def _start_thread(self, name, work):
        self.process.threads.append(work)
        return SimpleNamespace(name=name)

    @contextmanager
    def _beating(self, execution, beat):
        beats = self.process.beats
        beats.append(beat)
        try:
            yield
        finally:
            beats.remove(beat)

    def _copies(self):
        return 1 if self._calm else self.random.choice([0, 1, 1, 2])

    def _serve(self, tool, call, args):
        promise("an overtaken driver sends nothing", tool != "ring_bell" or not self.process.overtaken, args)
        self.pass_time(self.random.choice([0, 0, 0, 0.1, 0.1, 2.5]))
        return self.world.serve(tool, call, args.text, self.process.thawed)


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
