"""Form fields in which a person types JSON."""

from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext


class JSONText(str):
    """JSON that is text already, and is shown as it is: what was typed, or an initial value's own layout."""


class JSONFormField(forms.Field):
    """Any JSON value, or None if it is left empty. An error gives the line and column on the screen.

    `extra_depth` is how many outer levels don't count towards AGENT_MAX_JSON_DEPTH.
    """

    widget = forms.Textarea
    empty_values = [None]

    def __init__(self, *, extra_depth: int = 0, **options: Any) -> None:
        super().__init__(**options)
        self._extra_depth = extra_depth

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial if self.disabled else JSONText(data or "")

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, JSONText):
            return value
        return "" if value is None else jsontext.indented(value)

    def to_python(self, value: Any) -> Any:
        if self.disabled:
            return value
        text = (value or "").removeprefix("\ufeff")
        return self.parse(text) if text.strip() else None

    def parse(self, text: str) -> Any:
        """Return the value of a text that is not blank, or raise ValidationError."""
        max_depth = settings.AGENT_MAX_JSON_DEPTH + self._extra_depth
        try:
            return jsontext.loads(text, str(self.label or _("This")), max_depth=max_depth)
        except PlatformError as error:
            raise forms.ValidationError(error.message) from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        # Compared as text, because Python takes true for 1.
        try:
            return not self.disabled and self.prepare_value(initial) != self.prepare_value(
                self.to_python(data)
            )
        except forms.ValidationError:
            return True


class JSONObjectFormField(JSONFormField):
    """A JSON object. Unless the field is required, an empty box stands for the empty object."""

    default_error_messages = {"not_object": _("Must be a JSON object, in braces.")}

    def prepare_value(self, value: Any) -> str:
        return "" if value == {} and not self.required else super().prepare_value(value)

    def parse(self, text: str) -> dict[str, Any]:
        if not isinstance(value := super().parse(text), dict):
            raise forms.ValidationError(self.error_messages["not_object"])
        return value

    def clean(self, value: Any) -> dict[str, Any]:
        return super().clean(value) or {}
