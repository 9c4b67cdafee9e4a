"""Keeps a posted form that the server could not take, until it can be sent again.

It is kept in the page, as the database may be what failed. It is encrypted, as it may hold a key.
"""

from contextlib import suppress
from typing import Any, Self

from cryptography.fernet import InvalidToken
from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import escape_leading_slashes
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from agent_platform.tenancy.encryption import cipher

FIELD = "_unsent"


class UnsentForm(BaseModel):
    address: str
    fields: str
    """As a query string."""
    files: list[str]
    """The names of the files that were chosen, which are not kept."""

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        """Return the entry that this request posts, or the earlier one that it carries."""
        if carried := cls.carried_by(request):
            return carried
        files = [file.name or "" for _name, chosen in request.FILES.lists() for file in chosen]
        address = escape_leading_slashes(request.get_full_path())
        return cls(address=address, fields=request.POST.urlencode(), files=files)

    @classmethod
    def carried_by(cls, request: HttpRequest) -> Self | None:
        with suppress(KeyError, InvalidToken, ValidationError):
            return cls.model_validate_json(cipher().decrypt(request.POST[FIELD].encode()))
        return None

    @property
    def sealed(self) -> str:
        return cipher().encrypt(self.model_dump_json().encode()).decode()


class ResendMiddleware(MiddlewareMixin):
    """Give a view the entry that is sent again, as its own form posted it. The CSRF check comes first."""

    def process_view(self, request: HttpRequest, view: Any, *_arguments: Any) -> None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False) or FIELD not in request.POST:
            return
        if request.path == reverse("login"):  # It only passes the entry on.
            return
        entry = UnsentForm.carried_by(request)
        if not entry or entry.address != request.get_full_path():
            raise BadRequest(_("The entry that was kept can no longer be read."))
        request.POST = QueryDict(entry.fields)
