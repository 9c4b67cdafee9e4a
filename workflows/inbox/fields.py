"""Form fields for JSON values. What comes back has the type that was shown and the digits that were typed."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from agent_platform.form_fields import JSONFormField, JSONText
from agent_platform.guards import jsontext
from agent_platform.guards.invisible import reveal
from agent_platform.guards.moderation import moderate, moderate_json
from agent_platform.text import normalize

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def field_for(label: str, value: Any) -> forms.Field:
    """Return a field whose initial value is exactly this one. A moderated copy that differs is its help."""
    field = _field(moderate(label), value)
    if moderate_json(value) != value:
        field.help_text = f"{shown(value)}\n{field.help_text}".strip()
    return field


def shown(value: Any) -> str:
    """Return a JSON value as moderated text: a string unquoted, and a number with all its digits."""
    copy = moderate_json(value)
    return copy if isinstance(copy, str) else json.dumps(copy, ensure_ascii=False, indent=2)


def _field(label: str, value: Any) -> forms.Field:
    if isinstance(value, bool):
        return forms.TypedChoiceField(
            label=label,
            initial=jsontext.dumps(value),
            choices=[("true", _("Yes")), ("false", _("No"))],
            coerce=json.loads,
        )
    if isinstance(value, int | float):
        return NumberField(label=label, initial=jsontext.dumps(value))
    # A text box would hide some characters and alter others. As JSON's escapes they are seen, and kept.
    if isinstance(value, str) and "\r" not in value and _escaped(value) == value:
        return TextField(label=label, initial=value, required=False, strip=False, widget=_box(value))
    text = "" if value is None else _escaped(json.dumps(value, ensure_ascii=False, indent=2))
    return ExactJSONField(
        label=label,
        required=False,
        initial=JSONText(text),
        widget=_box(text, spellcheck="false"),
        help_text=_("JSON, so text goes in double quotes."),
    )


def _escaped(text: str) -> str:
    return reveal(text, lambda character: json.dumps(character)[1:-1])


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NumberField(forms.CharField):
    def clean(self, value: Any) -> int | float:
        digits = normalize("NFKC", super().clean(value))
        if len(digits) > 1000 or not NUMBER.fullmatch(digits):
            raise forms.ValidationError(_("Enter a number such as 1234.5, with no comma, space or unit."))
        return int(digits) if digits.lstrip("+-").isdigit() else _exactly(digits)


class ExactJSONField(JSONFormField):
    """Refuses a number that a float would round."""

    def parse(self, text: str) -> Any:
        super().parse(text)
        return json.loads(text, parse_float=_exactly)


def _exactly(digits: str) -> float:
    number = float(digits)
    try:
        if Decimal(repr(number)) == Decimal(digits):
            return number
    except InvalidOperation:
        pass  # Its exponent is beyond even a Decimal.
    raise forms.ValidationError(
        _("%(number)s cannot be kept exactly. Use at most 15 significant digits.") % {"number": digits[:40]}
    )


def _box(text: str, **attrs: str) -> forms.Textarea:
    return forms.Textarea({"rows": min(text.count("\n") + len(text) // 80 + 1, 12), **attrs})
