"""Django system checks of the settings."""

import os
from difflib import get_close_matches
from ipaddress import ip_network
from typing import Any

from django.conf import settings
from django.core import checks
from django.utils.translation import gettext as _

from agent_platform.env import OPTIONS


def misspelt_settings(**_context: Any) -> list[checks.CheckMessage]:
    return [
        checks.Warning(
            _("%(name)s is not a setting, and has no effect.") % {"name": name},
            hint=_("The nearest is %(name)s.") % {"name": get_close_matches(name, OPTIONS, 1, 0)[0]},
            id="agent_platform.W001",
        )
        for name in sorted(os.environ)
        if name.startswith("AGENT_") and name not in OPTIONS
    ]


def webhook_settings(**_context: Any) -> list[checks.CheckMessage]:
    found: list[checks.CheckMessage] = []
    if not settings.AGENT_WEBHOOK_RATE_LIMIT:
        message = _("AGENT_WEBHOOK_RATE_LIMIT is off, so webhooks are taken at any rate.")
        hint = _("Turn it on, unless a proxy in front limits them.")
        found.append(checks.Warning(message, hint=hint, id="agent_platform.W002"))
    for entry in settings.AGENT_TRUSTED_PROXIES:
        try:
            ip_network(entry, strict=False)
        except ValueError:
            message = _("%(entry)r in AGENT_TRUSTED_PROXIES is not an address or a network.") % {
                "entry": entry
            }
            hint = _("Write it as 10.0.0.5 or 10.0.0.0/24.")
            found.append(checks.Error(message, hint=hint, id="agent_platform.E001"))
    return found
