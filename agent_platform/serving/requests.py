"""Django's ASGI handler, with all of a request on one thread and on a connection that is kept."""

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from agent_platform.db.pool import Pool, borrowing

# No request queues for one: it may be the health check, behind others that are slow.
connections = Pool(8, patience=0)


class Handler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        """Our views are synchronous. Django would cross to their thread twice for each middleware."""
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self._respond)(request)

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        with borrowing(connections):
            return self.get_response(request)
