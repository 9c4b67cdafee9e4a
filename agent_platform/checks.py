import os
from difflib import get_close_matches
from typing import Any

from django.core import checks
from django.utils.translation import gettext as _

from agent_platform.options import OPTIONS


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
