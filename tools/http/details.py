"""The detail of a web request, as the manifest card draws it."""

import re
from typing import Any

from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.i18n import joined
from tools.changes import Late, Unknown
from tools.details import Detail, Drawing, Record
from tools.details.values import Truncated, value_of

# One placeholder keeps its value's type, and an object with a placeholder in a key is unsettled as a whole.
_MAY_BE_NO_TEXT = re.compile(r'\A\{\{[^{}]*\}\}\Z|\}\}[^"{}]*":')


class RequestDetail(Detail, name="http.request"):
    method: Late[str]
    url: Late[str] | None = None
    query: Late[Record] | None = None
    headers: Late[Record] | None = None
    auth: dict[str, str] | None = None
    """The secret's name, under `secretName`."""
    form: Late[Record] | None = None
    body: Late[str] | None = None
    json_value: Any = Field(None, alias="json")

    def draw(self, drawing: Drawing) -> None:
        values = self.as_dict()
        if self.auth:
            values["auth"] = self.auth["secretName"]
        if _is_text(self.json_value):
            body = value_of(self.json_value)
            notes = _("sent as one text in quotes, not as a JSON object"), body.note
            values["json"] = body._replace(text=f'"{body.text}"', note=joined(filter(None, notes)))
        drawing.values(values)


def _is_text(value: Any) -> bool:
    """Tell whether a value is text, or will be once its placeholders are filled in."""
    if isinstance(value, Unknown) and not isinstance(value, Truncated):
        return not _MAY_BE_NO_TEXT.search(value.template)
    return isinstance(value, str)
