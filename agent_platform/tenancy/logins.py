"""The token or session behind a connection that stays open, so that it can be checked again."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Self

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.tokens import user_for_token


def bearer_token(authorization: str) -> str | None:
    """Return the token in an Authorization header, or None if the header has another scheme."""
    scheme, _space, token = authorization.strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


@dataclass(frozen=True, slots=True)
class Login:
    authorization: str = field(repr=False)
    """The Authorization header. A bearer token in it takes precedence over the session."""
    session_key: str | None = field(repr=False)

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        return cls(request.headers.get("Authorization", ""), request.session.session_key)

    def identity(self) -> Identity:
        """Return the identity that a new request would have, or refuse as that request would be."""
        if (user := self.user()) is None:
            message = _("The session has ended, or the API token is no longer valid. Log in again.")
            raise PlatformError("NOT_AUTHENTICATED", message, status=401)
        return user.identity()

    def user(self) -> User | None:
        token = bearer_token(self.authorization)
        user = self._session_user() if token is None else user_for_token(token)
        return user if isinstance(user, User) else None

    def _session_user(self) -> object:
        request = HttpRequest()
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(self.session_key)
        return auth.get_user(request)
