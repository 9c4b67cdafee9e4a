"""Form fields for JSON values. What comes back has the type that was shown and the digits that were typed."""

import json
import re
import unicodedata
from decimal import Decimal, InvalidOperation
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext

NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# A browser alters these in a text box, so text that has them is edited as JSON.
ALTERED = re.compile("[\r\0\ud800-\udfff]")


def field_for(label: str, value: Any) -> forms.Field:
    """A field that begins with this value."""
    label = jsontext.storable(label)
    if isinstance(value, bool):
        return forms.TypedChoiceField(
            label=label,
            initial=jsontext.dumps(value),
            choices=[("true", _("Yes")), ("false", _("No"))],
            coerce=json.loads,
        )
    if isinstance(value, int | float):
        return NumberField(label=label, initial=jsontext.dumps(value))
    if isinstance(value, str) and not ALTERED.search(value):
        return TextField(label=label, initial=value, required=False, strip=False, widget=_box(value))
    text = "" if value is None else as_json(value)
    return JSONField(
        label=label,
        initial=text,
        widget=_box(text, spellcheck="false"),
        help_text=_("JSON, so text goes in double quotes."),
    )


def as_json(value: Any) -> str:
    return jsontext.storable(json.dumps(value, ensure_ascii=False, indent=2))


class TextField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NumberField(forms.CharField):
    def clean(self, value: Any) -> int | float:
        digits = unicodedata.normalize("NFKC", super().clean(value))
        if len(digits) > 1000 or not NUMBER.fullmatch(digits):
            raise forms.ValidationError(_("Enter a number such as 1234.5, with no comma, space or unit."))
        return int(digits) if digits.lstrip("+-").isdigit() else _exactly(digits)


class JSONField(forms.CharField):
    """Left empty, it is null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(required=False, strip=False, **kwargs)

    def clean(self, value: Any) -> Any:
        text = super().clean(value).removeprefix("\ufeff")
        if not text.strip():
            return None
        try:
            jsontext.loads(text, str(self.label), max_depth=settings.AGENT_MAX_JSON_DEPTH)
        except PlatformError as error:
            raise forms.ValidationError(error.message) from None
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
