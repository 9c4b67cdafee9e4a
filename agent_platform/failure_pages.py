"""Django's error views, which show the cause, a link back, and a button that sends a form again.

Under /agent/, and to a client that asks for JSON, they answer with the envelope.
"""

import sys
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.sessions.exceptions import SessionInterrupted
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import REASON_BAD_ORIGIN
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from agent_platform.api import errors
from agent_platform.api.envelope import failure
from agent_platform.errors import PlatformError
from agent_platform.pages import refusal_page
from agent_platform.tenancy.views import log_in_and_send, send_again
from agent_platform.unsent_forms import UnsentForm

# What is typed on these is a password, or nothing.
_NOT_KEPT = ("login", "logout", "password")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Django takes any database error in saving a session to mean that it has been logged out meanwhile.
    update_error = exception.__context__ if isinstance(exception, SessionInterrupted) else None
    if error := errors.unavailable(update_error and update_error.__context__):
        return _refuse(request, error)
    message = str(exception)
    if isinstance(exception, DisallowedHost):
        message = _(
            "This server does not answer to that host name. Its operator can add it to ALLOWED_HOSTS."
        )
    return _refuse(request, PlatformError("REQUEST_INVALID", message))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = str(exception) or _("You lack the permission for this. An administrator can grant it.")
    return _refuse(request, PlatformError("AGENT_PERMISSION_DENIED", message, status=403))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    # For an address that matches no route, Django gives the routes that it tried.
    said = next((each for each in exception.args if isinstance(each, str)), "")
    message = said or _("There is no page at this address. It may be mistyped, or what it showed is deleted.")
    return _refuse(request, PlatformError("NOT_FOUND", message, status=404))


def server_error(request: HttpRequest) -> HttpResponse:
    if error := errors.unavailable(sys.exception()):
        return _refuse(request, error)
    message = _("The server met a fault of its own. Its log has the details.")
    return _refuse(request, PlatformError("INTERNAL_ERROR", message, status=500))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Offer to send again a form of our own, whose token a login has replaced. Refuse any other."""
    if _wants_json(request):
        return failure(errors.csrf_failed(reason))
    origin = request.headers.get("Origin")
    if not origin or reason == REASON_BAD_ORIGIN % origin:
        message = _(
            "This form did not come from a page of this site, so nothing was done. If it did, and the "
            "site is behind a proxy, its operator must add its address to CSRF_TRUSTED_ORIGINS."
        )
        return _refuse(request, PlatformError("CSRF_FAILED", message, status=403))
    if entry := _unsent_form(request):
        again = send_again if request.user.is_authenticated else log_in_and_send
        return again(request, entry, status=403)
    messages.warning(request, _("That page was out of date, so nothing was done. Try again."))
    return redirect("home" if request.path == reverse("logout") else request.get_full_path())


class FailurePageMiddleware(MiddlewareMixin):
    """Replaces the replies that would lose a form's entry, or leave the window blank."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        error = errors.unavailable(exception)
        return _refuse(request, error) if error else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and _is_from_browser(request):
            message = _("This address belongs to a button, and cannot be opened by itself.")
            response = _refuse(request, PlatformError("METHOD_NOT_ALLOWED", message, status=405))
        elif _is_from_browser(request) and _asks_for_login(request, response):
            if entry := _unsent_form(request):
                return log_in_and_send(request, entry, status=401)
            if "HX-Request" in request.headers:
                return HttpResponse(headers={"HX-Refresh": "true"})
        return response


def _refuse(request: HttpRequest, error: PlatformError) -> HttpResponse:
    if _wants_json(request):
        return failure(error)
    return refusal_page(request, error, _unsent_form(request) if error.status == 503 else None)


def _unsent_form(request: HttpRequest) -> UnsentForm | None:
    """Return the posted form that can be sent again, if there is one."""
    if request.method != "POST":
        return None
    is_kept = not request.path.endswith(tuple(map(reverse, _NOT_KEPT)))
    return UnsentForm.of(request) if is_kept else UnsentForm.carried_by(request)


def _wants_json(request: HttpRequest) -> bool:
    preferred = request.get_preferred_type(["text/html", "application/json"])
    return request.path_info.startswith("/agent/") or preferred == "application/json"


def _is_from_browser(request: HttpRequest) -> bool:
    """Say whether the reply becomes a page, or a part of one through the admin's htmx."""
    is_shown = "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers
    return is_shown and not _wants_json(request)


def _asks_for_login(request: Any, response: HttpResponse) -> bool:
    target = urlsplit(response.get("Location", ""))
    return bool(target.query) and target.path.endswith(reverse("login")) and not request.user.is_authenticated
