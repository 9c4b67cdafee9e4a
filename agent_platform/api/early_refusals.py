"""Words the refusal of a request that has reached no view, without a thread or the database."""

from django.http import HttpResponse
from django.template.loader import render_to_string

from agent_platform.api.envelope import failure
from agent_platform.api.health import PROBES
from agent_platform.errors import PlatformError


def refusal(error: PlatformError, path: str) -> HttpResponse:
    """Return the error as a page, or in the envelope where programs call."""
    response = failure(error)
    if not path.startswith(("/agent/", "/ws/", *PROBES)):
        context = {"error": error, "frame": "agent_platform/standalone.html"}
        response.content = render_to_string("agent_platform/refused.html", context)
        response["Content-Type"] = "text/html; charset=utf-8"
    response["Content-Length"] = len(response.content)
    return response


def header_list(response: HttpResponse) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode(), value.encode()) for name, value in response.items()]
