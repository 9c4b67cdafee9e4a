"""Runs uvicorn on a thread."""

import asyncio
import errno
import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.utils.translation import gettext as _

from agent_platform import threads
from agent_platform.celery import stopping

REQUEST_GRACE_SECONDS = 2


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise CommandError(_("There is no port %(port)d. Choose one from 1 to 65535.") % {"port": port})
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = _("Port %(port)d on %(host)s is in use. Stop what uses it, or choose another port.")
        else:
            message = _("Cannot listen on %(host)s, port %(port)d: %(cause)s. Check --host and --port.")
        raise CommandError(message % {"host": host, "port": port, "cause": error}) from None


class Server(uvicorn.Server):
    def __init__(self, on_ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            "agent_platform.asgi:application",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.AGENT_TRUSTED_PROXIES,
        )
        config.load()
        super().__init__(config)
        self._on_ready = on_ready

    async def main_loop(self) -> None:
        self._on_ready()
        await super().main_loop()
        # A stream never ends by itself. Hanging up ends it quietly, as if its client had left.
        asyncio.get_running_loop().call_later(REQUEST_GRACE_SECONDS, self._hang_up)

    async def on_tick(self, counter: int) -> bool:
        return stopping.is_set() or await super().on_tick(counter)

    def _hang_up(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


class Web(threads.Thread):
    """The web server's thread. It runs until `stopping` is set and the requests in flight have ended."""

    def __init__(self, listener: socket.socket, on_ready: Callable[[], None]) -> None:
        super().__init__("web", partial(Server(on_ready).run, [listener]), inherit=False)
