"""Turns every error under /agent/ into an envelope, with its true status and a stable name."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions

from agent_platform.api.envelope import failure
from agent_platform.db import outages
from agent_platform.db.errors import is_disk_full, is_transient
from agent_platform.errors import PlatformError
from agent_platform.validation import Path, Problem, format_path

_MAX_PROBLEMS = 20


def invalid_request(found: Sequence[Problem]) -> PlatformError:
    shown = found[:_MAX_PROBLEMS]
    message = " ".join(map(str, shown))
    if len(found) > len(shown):
        message += " " + _("There are %(count)d more problems.") % {"count": len(found) - len(shown)}
    errors = [{"field": format_path(problem.path), "message": problem.message} for problem in shown]
    return PlatformError("REQUEST_INVALID", message, data={"errors": errors})


def csrf_failed(reason: str) -> PlatformError:
    return PlatformError(
        "CSRF_FAILED",
        _("%(reason)s Send the csrftoken cookie's value in an X-CSRFToken header, or use an API token.")
        % {"reason": reason},
        status=403,
    )


def unavailable(cause: BaseException | None) -> PlatformError | None:
    """Return the 503 for a failure that will pass, or None if the cause is of another kind."""
    if cause and is_disk_full(cause):
        outages.record_full_disk(cause)
        message = _(
            "The server's disk is full or cannot be written, so this may not have been done. "
            "Try again once its operator has made room."
        )
        return PlatformError("DISK_FULL", message, status=503)
    if cause and is_transient(cause):
        message = _("The database is busy or away, and this may not have been done. Try again shortly.")
        return PlatformError("DATABASE_UNAVAILABLE", message, status=503)
    return None


def exception_handler(exception: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """Return DRF's response for a known error. Given None, Django logs the error and answers 500."""
    error = _as_platform_error(exception, context["view"])
    return None if error is None else failure(error)


def _as_platform_error(exception: Exception, view: Any) -> PlatformError | None:
    match exception:
        case PlatformError():
            return exception
        case exceptions.ValidationError():
            return invalid_request(list(_problems(exception.detail, ())))
        case exceptions.NotAuthenticated():
            message = _("Log in, or send an API token in the header Authorization: Bearer TOKEN.")
            return PlatformError("NOT_AUTHENTICATED", message, status=401)
        case exceptions.MethodNotAllowed():
            message = _("This route takes %(methods)s.") % {"methods": ", ".join(view.allowed_methods)}
            return PlatformError("METHOD_NOT_ALLOWED", message, status=405)
        case exceptions.UnsupportedMediaType():
            message = _("Send the body as JSON, with the header Content-Type: application/json.")
            return PlatformError("UNSUPPORTED_MEDIA_TYPE", message, status=415)
        case Http404():
            return _as_platform_error(exceptions.NotFound(), view)
        case PermissionDenied():
            return _as_platform_error(exceptions.PermissionDenied(), view)
        case exceptions.APIException():
            return PlatformError(exception.default_code.upper(), str(exception), status=exception.status_code)
    return unavailable(exception)


def _problems(detail: Any, path: Path) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _problems(inner, (*path, key))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _problems(inner, path if isinstance(inner, str) else (*path, index))
    else:
        yield Problem(path, str(detail))


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    message = _("There is no route %(path)s. /agent/docs lists them all.") % {"path": request.path}
    return failure(PlatformError("ROUTE_NOT_FOUND", message, status=404))
