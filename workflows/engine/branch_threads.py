"""Bounds the threads on which a process runs parallel steps, and shares them fairly between its runs."""

from collections.abc import Callable
from functools import cache

from agent_platform import capacity
from agent_platform.fair_share import Share, SlotRequest, Slots


@cache
def slots() -> Slots:
    return Slots(capacity.branch_threads())


class BranchThreads:
    """One driver's place in the queue for those threads. It never blocks: the driver has steps to record."""

    def __init__(self, share: Share, on_reserved: Callable[[], object]) -> None:
        self._share, self._on_reserved = share, on_reserved
        self._request: SlotRequest | None = None

    def reserve(self) -> bool:
        """Return whether a slot is reserved for the next step. If not, `on_reserved` is called once it is."""
        self._request = self._request or slots().request(self._share, self._on_reserved)
        return self._request.is_served

    def in_reserved_slot(self, work: Callable[[], None]) -> Callable[[], None]:
        """Return `work` made to give back the reserved slot, if there is one, when it ends."""
        if self._request is None:
            return work
        self._request = None

        def run() -> None:
            try:
                work()
            finally:
                slots().give_back(self._share)

        return run

    def close(self) -> None:
        """Leave the queue, or give back the slot that no step has used."""
        if self._request and not slots().withdraw(self._request):
            slots().give_back(self._share)
        self._request = None
