"""Shares a limited thing, such as threads or child processes, between tenants and between their workflows.

Nothing can be taken back from a step that hangs, so fairness rests on two rules. A small reserve is open
only to those who hold little, so a newcomer is served at once. And whatever comes free goes to the tenant
that holds least, and within it to the workflow that holds least.
"""

import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from math import ceil
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
Queueing = Callable[[], AbstractContextManager[object]]

# A tenant may draw on the reserve while this many times its holding is still free.
_RESERVE_FACTOR = 4


class Share(NamedTuple):
    """The party that a piece of work is charged to."""

    tenant: Hashable = None
    workflow: str = ""
    """The workflow's code, or empty for work outside any run."""


_NOBODY = Share()
_current = ContextVar("share", default=_NOBODY)


@contextmanager
def charged_to(share: Share) -> Iterator[None]:
    """Charge the block's work to this share, including that on the threads which it starts."""
    token = _current.set(share)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Share:
    return _current.get()


class Holdings:
    """Counts who holds how many of `size` slots, and says who may take another. It is not thread-safe."""

    def __init__(self, size: int, reserve: int | None = None) -> None:
        self.size = size
        self.reserve = min(ceil(size / 11) if reserve is None else reserve, size - 1)
        self.total = 0
        self.by_tenant: Counter[Hashable] = Counter()
        self.by_share: Counter[Share] = Counter()

    def allows(self, share: Share) -> bool:
        free = self.size - self.total
        if free > self.reserve:
            return True
        held = _RESERVE_FACTOR * self.by_share[share]
        # A tenant that holds much may use half of the reserve, for its workflows that hold little.
        return held < free - self.reserve // 2 or _RESERVE_FACTOR * self.by_tenant[share.tenant] < free

    def add(self, share: Share) -> None:
        self.total += 1
        self.by_tenant[share.tenant] += 1
        self.by_share[share] += 1

    def remove(self, share: Share) -> None:
        self.total -= 1
        self.by_tenant[share.tenant] -= 1
        self.by_share[share] -= 1
        if not self.by_share[share]:
            del self.by_share[share]
        if not self.by_tenant[share.tenant]:
            del self.by_tenant[share.tenant]


class FairQueue(Generic[T]):
    """Items that wait for a slot, in order within each share. It is not thread-safe."""

    def __init__(self) -> None:
        self._tenants: dict[Hashable, dict[Share, deque[T]]] = {}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def push(self, share: Share, item: T) -> None:
        self._tenants.setdefault(share.tenant, {}).setdefault(share, deque()).append(item)
        self._length += 1

    def pop(self, holdings: Holdings) -> tuple[Share, T] | None:
        """Give a slot to the item whose turn it is, and return it. Return None if none may have one."""
        if holdings.total >= holdings.size:
            return None
        for tenant in sorted(self._tenants, key=holdings.by_tenant.__getitem__):
            shares = self._tenants[tenant]
            if allowed := list(filter(holdings.allows, shares)):
                share = min(allowed, key=holdings.by_share.__getitem__)
                self.send_back(share)
                item = shares[share][0]
                self.remove(share, item)
                holdings.add(share)
                return share, item
        return None

    def has_rival(self, share: Share, holdings: Holdings) -> bool:
        """Return whether an item waits that has as good a right to a slot as this share, which holds one."""
        for tenant, shares in self._tenants.items():
            if tenant != share.tenant:
                if holdings.by_tenant[tenant] <= holdings.by_tenant[share.tenant]:
                    return True
            elif any(holdings.by_share[other] <= holdings.by_share[share] for other in shares):
                return True
        return False

    def send_back(self, share: Share) -> None:
        """Put a share that has had its turn, and its tenant, behind the others that hold as much."""
        if shares := self._tenants.pop(share.tenant, None):
            self._tenants[share.tenant] = shares
            if share in shares:
                shares[share] = shares.pop(share)

    def remove(self, share: Share, item: T) -> None:
        shares = self._tenants[share.tenant]
        shares[share].remove(item)
        self._length -= 1
        if not shares[share]:
            del shares[share]
        if not shares:
            del self._tenants[share.tenant]


@dataclass(eq=False, slots=True)
class SlotRequest:
    """A place in the queue for a slot, and once it is served, the slot."""

    share: Share
    on_served: Callable[[], object]
    is_served: bool = False


class Slots:
    """A semaphore that is fair between shares. By default about a tenth of it is the reserve."""

    def __init__(self, size: int, reserve: int | None = None) -> None:
        self.holdings = Holdings(size, reserve)
        self._waiting: FairQueue[SlotRequest] = FairQueue()
        self._lock = threading.Lock()

    @property
    def queued(self) -> int:
        return len(self._waiting)

    def has_rival(self, share: Share) -> bool:
        """Return whether one who holds no more than this share is waiting."""
        with self._lock:
            return self._waiting.has_rival(share, self.holdings)

    def take(self, share: Share, timeout: float | None = None) -> bool:
        """Take a slot, waiting up to `timeout` seconds for one. Return whether one was taken."""
        with self._lock:
            if self._take_now(share):
                return True
        if timeout is not None and timeout <= 0:
            return False
        served = threading.Event()
        request = self.request(share, served.set)
        return request.is_served or served.wait(timeout) or not self.withdraw(request)

    def request(self, share: Share, on_served: Callable[[], object]) -> SlotRequest:
        """Queue for a slot without waiting. Unless it is served at once, `on_served` says when it is.

        That is called on another thread, and must neither block nor use these slots.
        """
        with self._lock:
            request = SlotRequest(share, on_served, self._take_now(share))
            if not request.is_served:
                self._waiting.push(share, request)
            return request

    def withdraw(self, request: SlotRequest) -> bool:
        """Leave the queue and return True, or return False if the request has been served."""
        with self._lock:
            if not request.is_served:
                self._waiting.remove(request.share, request)
            return not request.is_served

    def give_back(self, share: Share) -> None:
        with self._lock:
            self.holdings.remove(share)
            self._waiting.send_back(share)
            self._serve()

    def resize(self, size: int) -> None:
        with self._lock:
            self.holdings.size = size
            self._serve()

    @contextmanager
    def held(self, queueing: Queueing = nullcontext) -> Iterator[None]:
        """Hold a slot for the current share within the block. Any wait for it is spent within `queueing`."""
        share = current()
        is_taken = self.take(share, timeout=0)
        try:
            if not is_taken:
                with queueing():
                    is_taken = self.take(share)
            yield
        finally:
            if is_taken:
                self.give_back(share)

    def _take_now(self, share: Share) -> bool:
        # Those in the queue are not allowed one, or they would have been served, so none is passed unfairly.
        if allowed := self.holdings.allows(share):
            self.holdings.add(share)
        return allowed

    def _serve(self) -> None:
        while self._waiting and (turn := self._waiting.pop(self.holdings)):
            turn[1].is_served = True
            turn[1].on_served()
