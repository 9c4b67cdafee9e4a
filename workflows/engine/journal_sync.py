"""Keeps a driver's interpreter and the journal consistent with each other."""

from functools import partial
from threading import Lock
from time import monotonic
from typing import Any
from uuid import UUID

from cachetools import LRUCache
from django.conf import settings
from django.db import transaction

from agent_platform import pubsub
from agent_platform.db import shared_commits
from workflows.analysis import versions
from workflows.engine import leases, transitions
from workflows.engine.journal import Journal
from workflows.engine.leases import LeaseLost
from workflows.engine.new_entries import NewEntry
from workflows.interpreter.entries import EntryKind, Status, StepStatus
from workflows.interpreter.machine import Machine
from workflows.models import Execution, Step

# Steps without effects share a commit, up to these bounds.
SHARED_SECONDS = 0.05
SHARED_ENTRIES = 100
SHARED_BYTES = 256 * 1024

# A loop that waits at every item would otherwise read its whole journal each time it wakes.
LONG_JOURNAL = 200
CACHE_SLOTS = 32


def slots_for(folded: tuple[Machine, int]) -> int:
    """Return how many slots a run takes, so that the whole cache holds no more than one run may."""
    return min(1 + CACHE_SLOTS * folded[0].size // settings.AGENT_MAX_RUN_BYTES, CACHE_SLOTS)


_folded: LRUCache[UUID, tuple[Machine, int]] = LRUCache(CACHE_SLOTS, slots_for)
_lock = Lock()


class JournalSync:
    def __init__(self, execution: Execution, machine: Machine, seq: int) -> None:
        self.execution = execution
        self.machine = machine
        self.journal = Journal(execution, seq)
        self.pending: list[NewEntry] = []
        """The entries that are applied to the machine, and not yet committed."""
        self._pending_bytes = 0
        self._committed_at = monotonic()
        self._announce = partial(pubsub.announce_progress, transitions.topic(execution.pk))

    @classmethod
    def load(cls, execution: Execution) -> "JournalSync":
        with _lock:
            folded = _folded.pop(execution.key, None)
        if folded and folded[1] >= (execution.lease or 0):
            folded = None  # It is a successor's, and would hide that one's claim from this driver.
        sync = cls(execution, *(folded or (versions.machine_for(execution), 0)))
        sync.catch_up()
        return sync

    def catch_up(self) -> bool:
        """Apply the entries that others have written, and return whether there were any."""
        entries = self.journal.read()
        lease = self.execution.lease or 0
        # Looked for first: a cancel closes steps that this machine may have left behind already.
        if any(entry.kind in (EntryKind.CLAIM, EntryKind.REST) and entry.seq > lease for entry in entries):
            raise LeaseLost
        for entry in entries:
            self.machine.apply(entry)
        return bool(entries)

    def record(self, entry: NewEntry, *, at_once: bool = False) -> None:
        """Apply a step's result and queue it for commit. It stands whatever others have written meanwhile."""
        self.machine.apply(entry)
        self.pending.append(entry)
        self._pending_bytes += entry.size
        if (
            at_once
            or len(self.pending) >= SHARED_ENTRIES
            or self._pending_bytes >= SHARED_BYTES
            or monotonic() - self._committed_at >= SHARED_SECONDS
        ):
            self.commit()

    def commit(self) -> bool:
        """Commit the pending entries. Return False if others had written, which may change the next move."""
        is_current = True
        while self.pending and not self.decide():
            is_current = False
        return is_current

    def decide(self, *decisions: NewEntry) -> bool:
        """Commit these entries after the pending ones, and return True.

        If others have written meanwhile, apply their entries instead, commit nothing and return False.
        """
        if not self.journal.append([*self.pending, *decisions]):
            self._read_what_collided()
            return False
        self.pending.clear()
        self._pending_bytes, self._committed_at = 0, monotonic()
        for decision in decisions:
            self.machine.apply(decision)
        transaction.on_commit(self._announce)
        return True

    def _read_what_collided(self) -> None:
        if not self.catch_up():
            raise LeaseLost  # No entry was in the way, so the execution has been deleted.

    def begin_undoing(self) -> None:
        with transaction.atomic():
            execution = leases.lock_held(self.execution)
            if self.decide(NewEntry(EntryKind.COMPENSATE)):
                transitions.change(execution, undoing=True, status=Status.COMPENSATING.value)

    def rest(self) -> bool:
        """Suspend or end the execution. Return False, and do neither, if others have written meanwhile."""
        entry, fields = transitions.resting(self.machine)
        if not self.commit():
            return False
        if not _rest(self.execution, self.journal.seq, entry, fields):
            self._read_what_collided()
            return False
        self.journal.seq = entry.seq
        if entry.status == Status.INTERRUPTED:
            self._keep()
        return True

    def hand_back(self) -> None:
        self._keep()
        leases.hand_back(self.execution)

    def _keep(self) -> None:
        if self.journal.seq >= LONG_JOURNAL:
            with _lock:
                _folded[self.execution.key] = self.machine, self.journal.seq


@shared_commits.atomic
def _rest(execution: Execution, seq: int, entry: NewEntry, fields: dict[str, Any]) -> bool:
    execution = leases.lock_held(execution)
    if is_current := Journal(execution, seq).append([entry]):
        transitions.rest(execution, entry, fields)
    return is_current


def salvage(execution: Execution, entries: list[NewEntry], *, blameless: bool) -> None:
    """Commit the results of a driver's outside writes after a database error, and give up its lease.

    Whatever else it had not committed can be done again. A commit can succeed and its answer be lost, so
    these may be in the journal already, and the intent that one of them withdraws may never have got there.
    """
    results = {each.closes.seq: each for each in entries if each.closes and "intent" in each.closes.detail}
    with transaction.atomic():
        execution = leases.lock_held(execution)
        steps = Step.of(execution)
        begun = steps.filter(seq__in=results, status=StepStatus.RUNNING.value).values_list("seq", flat=True)
        unfinished = set(begun) - set(steps.filter(closes__in=results).values_list("closes", flat=True))
        if unsaved := [entry for intent, entry in results.items() if intent in unfinished]:
            Journal.at_end(execution).append_locked(*unsaved)
        if blameless:
            leases.hand_back(execution, cut_short=True)
        else:
            leases.forfeit(execution)
