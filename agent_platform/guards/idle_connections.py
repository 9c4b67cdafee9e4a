"""Keeps each tenant's idle HTTP connections for a short while, so that its next request can reuse one.

Only idle connections are counted, so no request ever waits for one that is in use.
"""

import atexit
import threading
from contextlib import suppress
from time import monotonic, sleep
from typing import NamedTuple

from agent_platform import capacity, threads
from agent_platform.guards.connection import Connection, Origin

# Well under the time after which firewalls and NAT forget a connection.
IDLE_SECONDS = 15.0
_CHECK_SECONDS = 1.0


class _Idle(NamedTuple):
    connection: Connection
    expires_at: float


class IdleConnections:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_tenant: dict[int, list[_Idle]] = {}  # The oldest come first.
        self._count = 0
        self._is_watched = False

    def take(self, tenant_id: int, origin: Origin) -> Connection | None:
        """Remove and return the tenant's most recently used connection to this origin, if it has one."""
        with self._lock:
            own = self._by_tenant.get(tenant_id, ())
            for index in reversed(range(len(own))):
                if own[index].connection.origin == origin:
                    return self._remove(tenant_id, index)
        return None

    def keep(self, tenant_id: int, connection: Connection) -> None:
        """Add a connection. If there is no room, the tenant that has most loses its oldest."""
        with self._lock:
            self._by_tenant.setdefault(tenant_id, []).append(_Idle(connection, monotonic() + IDLE_SECONDS))
            self._count += 1
            if self._count > capacity.idle_connections():
                # Of tenants that have equally many, the one whose connection has been idle for longest.
                idle = self._by_tenant
                self._remove(
                    max(idle, key=lambda each: (len(idle[each]), -idle[each][0].expires_at)), 0
                ).close()
            if not self._is_watched:
                with suppress(RuntimeError):  # A lack of threads must not cost the caller its reply.
                    threads.start("idle connections", self._watch, inherit=False)
                    self._is_watched = True

    def close_all(self) -> None:
        with self._lock:
            self._close_expired(float("inf"))

    def _watch(self) -> None:
        """Close connections as they expire, until none is left."""
        while True:
            sleep(_CHECK_SECONDS)
            with self._lock:
                self._close_expired(monotonic())
                if not self._count:
                    self._is_watched = False
                    return

    def _close_expired(self, now: float) -> None:
        for tenant_id, own in list(self._by_tenant.items()):
            while own and own[0].expires_at <= now:
                self._remove(tenant_id, 0).close()

    def _remove(self, tenant_id: int, index: int) -> Connection:
        own = self._by_tenant[tenant_id]
        removed = own.pop(index)
        self._count -= 1
        if not own:
            del self._by_tenant[tenant_id]
        return removed.connection


idle = IdleConnections()
atexit.register(idle.close_all)
