import json
from typing import Any

from django import forms
from django.db import models

from agent_platform.form_fields import JSONFormField
from agent_platform.guards import jsontext


class JSONTextField(models.Field):
    """Stores JSON as text. MySQL's JSON type reorders keys and rounds integers; MariaDB's limits depth."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)

    def formfield(self, *args: Any, **kwargs: Any) -> forms.Field | None:
        return super().formfield(*args, **{"form_class": JSONFormField, **kwargs})
