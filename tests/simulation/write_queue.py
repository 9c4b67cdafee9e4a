"""SQLite's write lock, where the seed decides which writes meet in its queue. Their commit is real."""

from dataclasses import dataclass
from typing import Any

from django.db import connection

from agent_platform.db.sqlite import write_lock
from tests.support.runs import Crash


@dataclass(eq=False)
class Waiter:
    process: Any
    write: Any
    carrier: Any = None
    is_woken: bool = False

    def wake(self):
        self.is_woken = True
        self.carrier.carried.remove(self.process)


class WriteQueue:
    """While a write waits, another run has a turn, and any commit of that turn may take the write along."""

    def __init__(self, simulator, patch):
        self._simulator = simulator
        for name in ("is_held", "acquire", "release", "take_writes"):
            patch(write_lock, name, getattr(self, name))

    def is_held(self):
        simulator = self._simulator
        may_meet = len(simulator.worlds) > 1 and connection.vendor == "sqlite" and simulator.is_running
        return may_meet and not simulator.process.dead and simulator.random.random() < 0.6

    def acquire(self, write=None):
        if write is None:
            return True
        simulator = self._simulator
        process = simulator.process
        if process.waiting and simulator.random.random() < 0.5:
            return True
        process.waiting.append(own := Waiter(process, write))
        simulator.let_another_act(process.waiting)
        if process.dead:
            raise Crash
        if not own.is_woken:
            process.waiting.remove(own)
        return not own.is_woken

    def release(self):
        """Nobody waits for it: a write that was not taken along goes on when the other's turn is over."""

    def take_writes(self, at_most):
        process = self._simulator.process
        taken, process.waiting[:] = process.waiting[:at_most], process.waiting[at_most:]
        for waiter in taken:
            waiter.carrier = process
            process.carried.append(waiter.process)
        return taken
