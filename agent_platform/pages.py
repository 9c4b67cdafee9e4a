"""Helpers for the views of members' pages, whose templates extend `agent_platform/page.html`."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from agent_platform.api.envelope import encode
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.unsent_forms import UnsentForm

# Styles may be inline, because the code editor and the canvas write theirs as they run.
CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def identity_of(request: HttpRequest) -> Identity | None:
    """Return the request's identity, cached on it. None for a visitor, or a superuser without a tenant."""
    if "identity" not in vars(request):
        user = request.user
        vars(request)["identity"] = user.identity() if isinstance(user, User) and user.tenant_id else None
    return vars(request)["identity"]


def app_page(request: HttpRequest, page: str, props: Mapping[str, Any], width: str = "full") -> HttpResponse:
    """Render the page that mounts `frontend/src/PAGE/Page.tsx`."""
    context = {
        "page": page,
        "props": encode(props).decode(),
        "width": width,
        "built": finders.find("app/main.js"),
    }
    return render(request, "agent_platform/app.html", context)


def with_content_policy(view: Callable[..., Any]) -> Callable[..., HttpResponse]:
    """Add the content policy to a view, so that text which became markup can run and load nothing."""

    @wraps(view)
    def page(*args: Any, **kwargs: Any) -> HttpResponse:
        response = view(*args, **kwargs)
        response["Content-Security-Policy"] = CONTENT_POLICY
        return response

    return page


@with_content_policy
@never_cache
def refusal_page(request: HttpRequest, error: PlatformError, entry: UnsentForm | None = None) -> HttpResponse:
    """Show an error with a way back, and with a button that sends the entry again."""
    # The navigation is read from the database, which may be what failed.
    in_shell = error.status < 500 and hasattr(request, "user") and request.user.is_authenticated
    context = {
        "error": error,
        "entry": entry,
        "frame": f"agent_platform/{'page' if in_shell else 'standalone'}.html",
    }
    return render(request, "agent_platform/refused.html", context, status=error.status)


def member_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Wrap `view(request, identity, ...)` to require a login, and to show a PlatformError as a page."""

    @with_content_policy
    @never_cache
    @login_required
    @wraps(view)
    def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            identity = identity_of(request)
            if identity is None:
                raise PlatformError(
                    "AGENT_NO_TENANT_CONTEXT",
                    _("%(user)s belongs to no tenant, so has no such page. Log in as a member of one.")
                    % {"user": request.user.get_username()},
                    status=403,
                )
            return view(request, identity, *args, **kwargs)
        except PlatformError as error:
            return refusal_page(request, error)

    return page
