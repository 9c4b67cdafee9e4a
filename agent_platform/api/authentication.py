from typing import Any

from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from agent_platform.api import callers
from agent_platform.api.errors import csrf_failed
from agent_platform.errors import PlatformError
from agent_platform.tenancy.logins import bearer_token
from agent_platform.tenancy.models import User
from agent_platform.tenancy.tokens import user_for_token


class BearerAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        token = bearer_token(request.headers.get("Authorization", ""))
        if token is None:
            return None
        user = user_for_token(token)
        if user is None:
            raise PlatformError(
                "TOKEN_INVALID",
                _("The API token is unknown, or its member is inactive. The admin can issue a new one."),
                status=401,
            )
        callers.remember(request._request, token, user)
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SessionAuthentication(authentication.SessionAuthentication):
    def enforce_csrf(self, request: Any) -> None:
        try:
            # Given DRF's own request, the check would parse the body in search of a form field.
            super().enforce_csrf(request._request)
        except exceptions.PermissionDenied as error:
            raise csrf_failed(str(error)) from None
