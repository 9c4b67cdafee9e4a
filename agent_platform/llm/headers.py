"""A model's extra headers, which are kept in one secret as a JSON object."""

from contextlib import suppress

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound


def parse(text: str) -> dict[str, str]:
    """Return the headers that a JSON text holds. An error never shows a value, as it may be a credential."""
    given = None
    with suppress(PlatformError):
        given = jsontext.loads(text, "", max_depth=2)
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        message = _('The extra headers must be a JSON object of texts, such as {"X-Title": "Acme"}.')
        raise outbound.invalid_request(message)
    return {name: outbound.header_value(name, value) for name, value in given.items()}
