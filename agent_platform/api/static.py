"""Serves static files straight from the installed apps, with no `collectstatic`."""

from functools import cache
from typing import Any, NoReturn

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from whitenoise.middleware import WhiteNoiseMiddleware


@require_safe
def static_file(request: HttpRequest) -> HttpResponse:
    """Serve a file through whitenoise. As middleware it would make every request synchronous."""
    streamed = _whitenoise()(request)
    # Under ASGI Django reads a file response whole in any case, and warns that it had to.
    response = HttpResponse(streamed.getvalue(), status=streamed.status_code, headers=streamed.headers)
    if streamed.file_to_stream is not None:
        streamed.file_to_stream.close()
    return response


@cache
def _whitenoise() -> Any:
    return WhiteNoiseMiddleware(_not_found)


def _not_found(request: HttpRequest) -> NoReturn:
    raise Http404
