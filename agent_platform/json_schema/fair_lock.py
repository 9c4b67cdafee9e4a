"""A lock at which tenants take turns."""

import threading


class FairLock:
    """A lock whose queue has one place for each tenant, so one tenant delays another by only one turn."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[int, list[object]] = {}
        """Each tenant's tickets. The first ticket of the first tenant holds the lock."""

    def acquire(self, tenant_id: int, timeout: float) -> bool:
        """Wait for the tenant's turn, and return whether it came in time."""
        ticket = object()
        with self._changed:
            tickets = self._waiting.setdefault(tenant_id, [])
            tickets.append(ticket)
            try:
                self._changed.wait_for(lambda: self._holder() is ticket, timeout)
            finally:
                if not (acquired := self._holder() is ticket):
                    tickets.remove(ticket)
                    if not tickets:
                        del self._waiting[tenant_id]
            return acquired

    def release(self, tenant_id: int) -> None:
        """End the tenant's turn, and send the rest of its tickets to the back of the line."""
        with self._changed:
            tickets = self._waiting.pop(tenant_id)
            del tickets[0]
            if tickets:
                self._waiting[tenant_id] = tickets
            self._changed.notify_all()

    def _holder(self) -> object:
        return next(iter(self._waiting.values()))[0]
