"""Runs uvicorn on a thread."""

import asyncio
import errno
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform import capacity, threads
from agent_platform.celery import stopping
from agent_platform.fair_share import Share
from agent_platform.serving import places
from agent_platform.serving.connection import UNREAD_SECONDS, Connection

REQUEST_GRACE_SECONDS = 2
IDLE_SECONDS_WHEN_FULL = 0.1
# The event loop accepts one client from each listener in a round, and under load its rounds are slow.
ACCEPTS_AT_ONCE = 8


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise CommandError(_("There is no port %(port)d. Choose one from 1 to 65535.") % {"port": port})
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = _("Port %(port)d on %(host)s is in use. Stop what uses it, or choose another port.")
        else:
            message = _("Cannot listen on %(host)s, port %(port)d: %(cause)s. Check --host and --port.")
        raise CommandError(message % {"host": host, "port": port, "cause": error}) from None
    # Connections inherit both. With less queued in the system, a slow reader's progress can be seen. The
    # timeout ends a stream whose client has vanished, or reads nothing, long before that queue is full.
    for name, value in ("TCP_NOTSENT_LOWAT", 2**16), ("TCP_USER_TIMEOUT", 2000 * UNREAD_SECONDS):
        with suppress(AttributeError, OSError):  # Not every system has them.
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return listener


class Server(uvicorn.Server):
    """Stops accepting at `capacity.web_clients()` connections. Further clients wait in the backlog."""

    def __init__(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            "agent_platform.asgi:application",
            http=partial(Connection, self._stop_accepting_if_full, self._is_crowded),  # type: ignore[arg-type]
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.AGENT_TRUSTED_PROXIES,
        )
        config.load()
        super().__init__(config)
        self._listener, self._on_ready = listener, on_ready
        self._max_clients = capacity.web_clients()
        self._is_accepting = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        """Start accepting, from copies of the listener. Closing those stops it, and keeps the backlog."""
        self._is_accepting = True
        await super().startup([self._listener.dup() for _copy in range(ACCEPTS_AT_ONCE)])

    async def main_loop(self) -> None:
        self._on_ready()
        await super().main_loop()
        self._listener.close()
        # A stream never ends by itself. Hanging up ends it quietly, as if its client had left.
        asyncio.get_running_loop().call_later(REQUEST_GRACE_SECONDS, self._hang_up)

    async def on_tick(self, counter: int) -> bool:
        """Look after the connections, ten times a second. Return whether to stop."""
        now = monotonic()
        if counter % 10 == 0:
            for connection in self._http_connections():
                connection.check(now)
        if not self._is_accepting:
            await self._make_room(now)
        return stopping.is_set() or await super().on_tick(counter)

    def _is_crowded(self) -> bool:
        return len(self.server_state.connections) > self._max_clients * 7 // 8

    def _is_full(self) -> bool:
        return len(self.server_state.connections) >= self._max_clients

    def _stop_accepting_if_full(self) -> None:
        if self._is_accepting and self._is_full():
            self._is_accepting = False
            for server in self.servers:
                server.close()

    async def _make_room(self, now: float) -> None:
        """Dismiss the clients that only occupy a connection, and accept others once there is room."""
        if self._is_crowded():
            for connection in self._http_connections():
                if connection.idle_seconds(now) > IDLE_SECONDS_WHEN_FULL:
                    connection.dismiss(places.busy(Share()))
            await asyncio.sleep(0.01)  # Most have closed by then.
        if not self._is_full():
            await self.startup()

    def _http_connections(self) -> list[Connection]:
        return [each for each in self.server_state.connections if isinstance(each, Connection)]

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


class Web(threads.Thread):
    """The web server's thread. It runs until `stopping` is set and the requests in flight have ended."""

    def __init__(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        super().__init__("web", Server(listener, on_ready).run, inherit=False)
