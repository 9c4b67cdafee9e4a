"""Django's ASGI handler, changed to run all of a request on one reused thread and connection."""

from typing import Any

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from agent_platform import threads
from agent_platform.db.pool import Pool, borrowing

MAX_IDLE = 8

# No request queues for a connection: it may be the health check, behind others that are slow.
connections = Pool(MAX_IDLE, timeout=0)


def _new_thread() -> threads.Executor:
    # asgiref carries the context across, and `Handler._respond` borrows the connection.
    return threads.Executor("request", 1, inherit=False, keep_connections=True)


class Handler(ASGIHandler):
    def __init__(self) -> None:
        super().__init__()
        self._idle: list[threads.Executor] = []

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        """Serve a request on an idle thread. One whose request raised is not used again."""
        thread = self._idle.pop() if self._idle else _new_thread()
        async with ThreadSensitiveContext(executor=thread):
            await super().__call__(scope, receive, send)
        if len(self._idle) < MAX_IDLE:
            self._idle.append(thread)

    def load_middleware(self, is_async: bool = False) -> None:
        """Load the middleware as synchronous, like our views, to spare two thread switches for each."""
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self._respond)(request)

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        with borrowing(connections):
            return self.get_response(request)
