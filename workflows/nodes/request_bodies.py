"""Fills in a template that is a request's body."""

from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.http import calls as http_calls
from tools.http.bodies import ContentType
from tools.http.body_values import UnfitValueError, encoder_for
from workflows.dsl import paths, templates
from workflows.dsl.paths import State


def is_composed(template: Any) -> bool:
    """Tell whether a template is text with values in it. One placeholder alone is a finished body."""
    return isinstance(template, str) and "{{" in template and not templates.whole(template.strip())


def fill(template: str, state: State, headers: Any) -> str:
    """Return the body, with each value encoded for the Content-Type in `headers`."""
    if name := http_calls.secret_named_in(template):
        raise http_calls.secret_not_filled_in(name)
    templates.check_growth(template, state)
    parts = templates.split(template)
    content_type = ContentType.of(headers if isinstance(headers, dict) else {})
    encoder = encoder_for(content_type, [part for part in parts if isinstance(part, str)])
    pieces = []
    for part, after in zip(parts, [*parts[1:], None], strict=True):
        if isinstance(part, str):
            encoder.read(part)
            pieces.append(part)
        elif (value := part.value(state)) is None and part.optional:
            pieces.append(encoder.absent())
        else:
            try:
                pieces.append(
                    encoder.encode(value, "" if isinstance(after, templates.Placeholder) else after)
                )
            except UnfitValueError as cause:
                message = _("%(path)s cannot go into this %(type)s body. %(cause)s")
                facts = {"path": paths.show(part.path), "type": content_type.name[:100], "cause": cause}
                raise PlatformError("WORKFLOW_TEMPLATE_INVALID", message % facts) from None
    return "".join(pieces)
