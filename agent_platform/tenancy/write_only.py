"""Keep what was typed into a write-only field, such as a key or a password, while its form is refused.

Such a field is drawn empty, so the next save would go without it. The page therefore carries it in a
checkbox, encrypted, for the member who typed it. A stored value never gets here.
"""

import json
from typing import Any

from cryptography.fernet import InvalidToken
from django import forms
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from unfold.widgets import UnfoldAdminTextareaWidget

from agent_platform.tenancy.encryption import cipher


class WriteOnlyTextarea(UnfoldAdminTextareaWidget):
    """A text area that, like a password's box, never shows a value."""

    def format_value(self, value: Any) -> None:
        return None


class KeepsWriteOnly(forms.ModelForm):
    request: HttpRequest

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._lost: list[str] = []
        for name, field in self.fields.items():
            if self.is_bound and isinstance(field.widget, forms.PasswordInput | WriteOnlyTextarea):
                self._keep(name, field)

    def _keep(self, name: str, field: forms.Field) -> None:
        box = self.add_prefix(name)
        checkbox, owner = f"{box}-kept", ["typed", self.request.user.pk, self.request.path, box]
        if not (text := self.data.get(box)) and checkbox in self.data:
            if (text := _unsealed(self.data[checkbox], owner)) is None:
                self._lost.append(name)
            else:
                self.data = data = self.data.copy()  # type: ignore[attr-defined]
                data[box] = text
        if text:
            sealed = cipher().encrypt(json.dumps([owner, text]).encode()).decode()
            context = {"name": checkbox, "value": sealed, "help_text": field.help_text}
            field.help_text = render_to_string("admin/tenancy/kept.html", context)

    def full_clean(self) -> None:
        super().full_clean()
        for name in self._lost:
            self.add_error(name, _("What you typed here could not be kept. Enter it again."))


def _unsealed(sealed: str, owner: list[Any]) -> str | None:
    """Return the text, unless it was sealed for another member, page or field."""
    try:
        sealed_for, text = json.loads(cipher().decrypt(sealed.encode()))
    except (InvalidToken, ValueError, TypeError):
        return None
    return text if sealed_for == owner else None
