"""Replays a journal for those who only read it, and keeps a long one's result for the next reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from uuid import UUID

from cachetools import LRUCache

from workflows.analysis import versions
from workflows.engine.journal import Journal
from workflows.engine.journal_sync import CACHE_SLOTS, LONG_JOURNAL, slots_for
from workflows.interpreter.machine import Machine
from workflows.models import Execution

# Apart from the drivers' cache, as a run is read while it is driven.
_replayed: LRUCache[UUID, tuple[Machine, int]] = LRUCache(CACHE_SLOTS, slots_for)
_lock = Lock()


@contextmanager
def latest(execution: Execution) -> Iterator[Machine]:
    """Lend a machine that has read the whole journal. The block must not change it, nor keep it."""
    with _lock:
        kept = _replayed.pop(execution.key, None)
    machine, seq = kept or (versions.machine_for(execution), 0)
    journal = Journal(execution, seq)
    for entry in journal.read():
        machine.apply(entry)
    try:
        yield machine
    finally:
        if journal.seq >= LONG_JOURNAL:
            with _lock:
                _replayed[execution.key] = machine, journal.seq
