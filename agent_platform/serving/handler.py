"""Django's ASGI handler, changed to queue requests fairly, and to lend them a thread only while they work."""

import asyncio
from collections.abc import Coroutine
from contextlib import ExitStack, closing, suppress
from functools import lru_cache, partial
from typing import IO, Any, TypeVar, cast

from asgiref.sync import ThreadSensitiveContext
from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, get_script_prefix
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import ResolverMatch, resolve, set_script_prefix
from django.utils import translation

from agent_platform import threads
from agent_platform.api import callers, turns
from agent_platform.api.body_limit import WEBHOOKS
from agent_platform.api.early_refusals import refusal
from agent_platform.api.held_replies import CLEANUP, HeldReply
from agent_platform.celery import stopping
from agent_platform.db import pool
from agent_platform.fair_share import charged_to
from agent_platform.serving import places
from agent_platform.serving.places import Place
from agent_platform.signals import request_turned_away

T = TypeVar("T")

# Long enough for a busy machine to work through a burst. The places bound how many may wait.
QUEUE_SECONDS = 30

_resolve = lru_cache(1024)(resolve)


class Handler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        """Load the middleware as synchronous, like our views, to spare two thread switches for each."""
        super().load_middleware(is_async=False)

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        """Remember the API's routes. Trying a hundred patterns is a tenth of a small request's cost."""
        path = request.path_info
        if hasattr(request, "urlconf") or not path.startswith("/agent/") or len(path) > 200:
            return super().resolve_request(request)
        request.resolver_match = _resolve(path, settings.ROOT_URLCONF)
        return request.resolver_match

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(RequestAborted), ExitStack() as cleanup:
            scope[CLEANUP], place = cleanup, Place(scope)
            cleanup.callback(place.leave)
            # A member's slow upload has a place, so that it is not cut off when the server is crowded.
            if share := callers.member(scope):
                place.take(share)
            body = cleanup.enter_context(await self.read_body(receive))
            await self._serve(scope, body, place, receive, send)

    async def _serve(self, scope: Any, body: IO[bytes], place: Place, receive: Any, send: Any) -> None:
        request, response = self.create_request(scope, body)
        if request is None:
            await self.send_response(cast(HttpResponseBase, response), send)
            return
        turn = await self._queue(request, place, receive)
        if not isinstance(turn, turns.Turn):
            place.leave()
            await self.send_response(turn, send)
            return
        with charged_to(turn.share):
            response = await turn.run(partial(self._respond, scope, request))
        if share := callers.settle(request):
            place.take(share, regardless=True)
        elif not response.streaming:
            place.leave()
        with charged_to(share or turn.share):
            if response.streaming:
                await self._stream(response, receive, send)
            elif isinstance(response, HeldReply):
                with closing(response):
                    await self.send_response(await _unless_left(response.complete(), receive), send)
            else:
                await self.send_response(response, send)

    async def _queue(self, request: HttpRequest, place: Place, receive: Any) -> turns.Turn | HttpResponseBase:
        """Wait for the request's turn and return it, or return a refusal."""
        share, deadline = callers.recognise(request), asyncio.get_running_loop().time() + QUEUE_SECONDS
        while place.take(share):
            turn = turns.Turn(share)
            if turn.take_at_once():
                return turn
            try:
                async with asyncio.timeout_at(deadline):
                    await _await_turn(turn, request, receive)
            except TimeoutError:
                refuse = places.busy
                break
            # The first of a burst proves its caller, and the others then leave the strangers' queue.
            if callers.is_tenant(share) or (share := callers.recognise(request)) == turn.share:
                return turn
            turn.give_back()
        else:
            refuse = places.too_many
        if callers.is_tenant(share):
            request_turned_away.send(type(self), request=request)
        with translation.override(translation.get_language_from_request(request)):
            return refusal(refuse(share), request.path_info)

    def _respond(self, scope: Any, request: HttpRequest) -> HttpResponseBase:
        set_script_prefix(get_script_prefix(scope))
        signals.request_started.send(sender=type(self), scope=scope)
        response = self.get_response(request)
        if not (response.streaming or isinstance(response, HeldReply)):
            pool.release()  # Or Django would close the connection along with the response.
            response.close()
        return response

    async def _stream(self, response: HttpResponseBase, receive: Any, send: Any) -> None:
        # Our streams never start this thread. It is for a plug-in's that calls `sync_to_async`.
        thread = threads.Executor("stream", 1, inherit=False)
        try:
            async with ThreadSensitiveContext(executor=thread):
                await _unless_left(self.send_response(response, send), receive)
        finally:
            thread.shutdown(wait=False)
            await turns.run(response.close)


async def _await_turn(turn: turns.Turn, request: HttpRequest, receive: Any) -> None:
    """Wait for the turn, or raise `RequestAborted` if the client leaves. A webhook's delivery waits on."""
    try:
        await _unless_left(turn.take(), receive)
    except RequestAborted:
        # Some senders, such as GitHub, wait only a few seconds and never send again.
        if stopping.is_set() or not request.path_info.startswith(WEBHOOKS):
            raise
        await turn.take()


async def _unless_left(work: Coroutine[Any, Any, T], receive: Any) -> T:
    """Return the work's result. If the client leaves first, cancel it and raise `RequestAborted`."""

    def give_up(_message: object) -> None:
        if is_working:
            patience.reschedule(0)

    is_working, leaving = True, asyncio.ensure_future(receive())
    try:
        async with asyncio.timeout(None) as patience:
            leaving.add_done_callback(give_up)
            return await work
    except TimeoutError:
        if patience.expired():
            raise RequestAborted from None
        raise
    finally:
        is_working = False
        leaving.cancel()
