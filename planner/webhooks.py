"""A planned webhook's secret. No model chooses or sees it, and no draft or conversation shows it.

The draft gets a random one that nobody knows, so it refuses every delivery until a person enters the
sender's secret in its place.
"""

from base64 import b64encode
from contextlib import suppress
from secrets import token_bytes
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.secrets import find_secret
from workflows.api.validation import FindingView
from workflows.dsl.reader import read
from workflows.dsl.triggers import WebhookTrigger
from workflows.models import Definition
from workflows.triggers import arming

# With base64 after it, this suits every authType.
_UNSET = "whsec_unset000"


def secured(dsl: dict[str, Any], base: dict[str, Any]) -> dict[str, Any]:
    """Without any `secret` that the model wrote. A revision keeps the secret that it had."""
    match dsl:
        case {"trigger": {"type": "webhook" | "trigger.webhook", "config": dict(given)} as trigger}:
            config = {key: value for key, value in given.items() if key != "secret"}
            before = read({"trigger": base.get("trigger")})[0].trigger
            if not config.get("secretName") and isinstance(before, WebhookTrigger):
                config["secretName"] = before.secret_name
            if not config.get("secretName"):
                config["secret"] = _UNSET + b64encode(token_bytes(30)).decode()
            return {**dsl, "trigger": {**trigger, "config": config}}
    return dsl


def reminders(definition: Definition) -> list[FindingView]:
    """A warning, for as long as nobody has entered the secret."""
    trigger = arming.trigger_of(definition)
    if not (isinstance(trigger, WebhookTrigger) and _is_unset(definition.tenant_id, trigger.secret_name)):
        return []
    message = _("The webhook /agent/webhook/%(path)s refuses every delivery until its secret is entered.")
    fix = _("In the admin, under Secrets, give %(name)s the value that the sender uses.")
    return [
        FindingView(
            rule="V15",
            severity="WARNING",
            node_id=None,
            path="trigger.config.secretName",
            message=message % {"path": trigger.path},
            fix=fix % {"name": trigger.secret_name},
        )
    ]


def _is_unset(tenant_id: int, name: str | None) -> bool:
    with suppress(PlatformError):  # The validator reports a secret that is missing or unreadable.
        return find_secret(tenant_id, name or "").reveal().startswith(_UNSET)
    return False
