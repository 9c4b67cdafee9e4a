"""Converts a field's value between its stored form, its text for reading, and its input on a page."""

import re
from contextlib import suppress
from datetime import tzinfo
from hashlib import sha256
from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from agent_platform import surrogates, times
from agent_platform.guards import jsontext
from agent_platform.i18n import joined
from tools.records.forms.inspection import is_required
from tools.records.forms.specs import FormField
from tools.records.forms.widgets import WIDGETS, usual_for
from tools.records.pages import datetimes
from tools.records.rows.fields import RowForm
from tools.records.tables import values
from tools.records.tables.specs import Column


class Control:
    def __init__(self, field: FormField, column: Column, zone: tzinfo) -> None:
        self.field, self.column, self._zone = field, column, zone
        self.name, self.title, self.required = field.field, field.title, is_required(field, column)
        self.is_number = column.column_type in values.NUMBERS and not field.options
        # The column's type may have changed since the form was published.
        fits = column.column_type in WIDGETS[field.widget].column_types
        self.kind = field.widget if fits else usual_for(column.column_type)
        self._options = {str(each.value): each for each in field.options if fits}
        self._keys = {
            jsontext.dumps(values.clean_if_possible(column, option.value)): key
            for key, option in self._options.items()
        }
        self.is_moment = column.column_type == "DATETIME" and not self._options

    @property
    def labels(self) -> list[tuple[Any, str]]:
        """Return the stored values that are shown by a label, each with its label."""
        if self.column.column_type == "BOOLEAN" and not self._options:
            return [(each, self.text(each)) for each in (True, False)]
        labels = []
        for option in self._options.values():
            with suppress(ValueError):  # The column has changed, and can no longer hold it.
                labels.append((values.clean(self.column, option.value), option.label))
        return labels

    def text(self, value: Any) -> str:
        """Return a stored value as a person reads it."""
        if value is None:
            return ""
        if self._options:
            keys = self.input_value(value) if self.kind == "checkbox" else [self.input_value(value)]
            return joined(self._options[key].label if key in self._options else key for key in keys)
        if self.column.column_type == "BOOLEAN":
            return _("Yes") if value else _("No")
        return datetimes.text(value, self._zone) if self.is_moment else self.input_value(value)

    def input_value(self, value: Any) -> Any:
        """Return what the control's input holds for a stored value."""
        if self.kind == "switch":
            return bool(value)
        if self.kind == "checkbox":
            chosen = value if isinstance(value, list) else [] if value is None else [value]
            return [self._key(each) for each in chosen]
        if value is None:
            return ""
        if self._options:
            return self._key(value)
        if self.column.column_type in ("JSON", "BOOLEAN"):
            return jsontext.dumps(value)
        return datetimes.input_value(value, self._zone) if self.is_moment else str(value)

    def _key(self, value: Any) -> str:
        """Return the key of a value's option or, if it is no longer offered, the value itself as text."""
        spelt = jsontext.dumps(value)
        return self._keys.get(spelt, surrogates.escape(value) if isinstance(value, str) else spelt)

    def read(self, content: Any) -> Any:
        """Return the value that an input's content stands for. `rows` validates it."""
        if self.kind == "switch":
            return content
        if self.kind == "checkbox":
            return [self._options[key].value if key in self._options else key for key in content]
        if content in self._options:
            return self._options[content].value
        text = re.sub(r"\r\n?", "\n", content or "")
        if not text.strip():
            return "" if not self.column.nullable and self.column.default_value == "" else None
        if self.column.column_type == "JSON" and not self._options:
            return jsontext.loads(text, _("This"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
        if self.is_moment:
            return datetimes.read(text.strip(), self._zone)
        return text if self.kind == "textarea" else text.strip()

    def fingerprint(self, content: Any) -> str:
        """Return a digest of an input's content that stays the same if a browser only respells it."""
        value = self.read(sorted(set(content)) if self.kind == "checkbox" else content)
        return sha256(jsontext.dumps(values.clean_if_possible(self.column, value)).encode()).hexdigest()[:16]

    def choices(self, content: Any = "") -> list[tuple[str, str]]:
        if self.kind == "switch":
            return [("true", _("Yes")), ("false", _("No"))]
        kept = [
            key
            for key in (content if isinstance(content, list) else [content])
            if key and key not in self._options
        ]
        return [
            *((key, option.label) for key, option in self._options.items()),
            *((key, _("%(value)s (no longer offered)") % {"value": key}) for key in kept),
        ]

    def widget(self, content: Any) -> forms.Widget:
        """Return a Django widget that can hold this content without loss."""
        attrs: dict[str, Any] = {"placeholder": self.field.placeholder or False}
        if self.is_moment:
            return datetimes.MomentInput(self._zone, self.field.placeholder, picker=self.kind == "datetime")
        match self.kind:
            case "switch":
                return forms.CheckboxInput({"role": "switch"})
            case "checkbox":
                return forms.CheckboxSelectMultiple(choices=self.choices(content))
            case "radio":
                blank = [] if self.required else [("", _("None"))]
                return forms.RadioSelect(choices=self.choices(content) + blank)
            case "select":
                return forms.Select(choices=[("", self.field.placeholder), *self.choices(content)])
            case "date":
                return forms.TextInput({"type": "date"})
        if self.kind == "textarea" or "\n" in content or "\r" in content:
            return forms.Textarea({**attrs, "rows": 4})
        # A number too: a browser's own number box sends nothing for text that it cannot read.
        return forms.TextInput(attrs)

    @property
    def hint(self) -> str:
        if self.is_moment:
            return _("In the time zone %(zone)s.") % {"zone": times.zone_title(self._zone)}
        return _("As JSON.") if self.column.column_type == "JSON" and not self._options else ""


def controls_of(form: RowForm, zone: tzinfo | None = None) -> list[Control]:
    """Return a control for each field. Its times are in this zone, or else in the member's."""
    zone = zone or timezone.get_current_timezone()
    return [Control(field, form.table.spec.by_name[field.column], zone) for field in form.fields]
