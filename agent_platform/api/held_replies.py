"""Holds a reply back until there is something to say, with no thread or database connection meanwhile."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from time import monotonic

from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from agent_platform.api import errors, turns
from agent_platform.db import pool

Watch = Callable[[Callable[[], object]], AbstractContextManager[object]]
"""Given a callback, returns a block within which that is called whenever the answer may have changed."""
Answer = Callable[[bool], HttpResponse | None]
"""Returns the reply, or None if it is too early. It is told when the time is up, and must then reply."""

CLEANUP = "agent_platform.cleanup"
"""The key in the ASGI scope of an `ExitStack` that ends with the request, if the server can hold replies."""


def hold(request: HttpRequest, seconds: float, watch: Watch, answer: Answer) -> HttpResponse:
    """Return the reply that `answer` gives within `seconds`, or a stand-in that the server replaces by it."""
    held = HeldReply(request, monotonic() + seconds, answer)
    if cleanup := getattr(request, "scope", {}).get(CLEANUP):
        cleanup.enter_context(watch(held.notify))
        return answer(False) or held
    with watch(held.notify):
        return answer(False) or held.block()


class HeldReply(HttpResponse):
    """A stand-in for a reply. It collects the headers and cookies that views and middleware add."""

    def __init__(self, request: HttpRequest, deadline: float, answer: Answer) -> None:
        super().__init__(content_type="application/json")
        self._request, self._deadline, self._answer = request, deadline, answer
        self._changed = threading.Event()
        self._wake: Callable[[], object] = lambda: None

    def notify(self) -> None:
        self._changed.set()
        self._wake()

    async def complete(self) -> HttpResponseBase:
        """Wait for the reply, and return it with the stand-in's headers."""
        woken, reply = asyncio.Event(), None
        self._wake = turns.waker(woken)
        while reply is None:
            woken.clear()
            if not self._changed.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._deadline - monotonic()):
                        await woken.wait()
            reply = await turns.run(self._look_or_fail)
        for name, value in self.items():
            reply.setdefault(name, value)
        reply["Content-Length"] = len(reply.content)
        reply.cookies.update(self.cookies)
        return reply

    def block(self) -> HttpResponse:
        """Wait for the reply on this thread, as under Django's test client."""
        while True:
            pool.release()
            self._changed.wait(self._deadline - monotonic())
            if reply := self._look():
                return reply

    def _look(self) -> HttpResponse | None:
        self._changed.clear()
        return self._answer(monotonic() >= self._deadline)

    def _look_or_fail(self) -> HttpResponse | None:
        try:
            return self._look()
        except Exception as error:
            known = errors.exception_handler(error, {"view": None})
            return known or response_for_exception(self._request, error)
