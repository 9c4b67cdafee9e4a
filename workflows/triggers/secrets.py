"""A webhook's secret, which is kept in the secret store and never in a definition."""

import re
from contextlib import suppress
from hmac import compare_digest
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import find_secret, store_secret
from workflows.dsl.triggers import WebhookTrigger, literal_secret
from workflows.models import Definition
from workflows.triggers import signatures

_GENERATED = re.compile(r"webhook\.(?P<code>\w+)\.[0-9a-f]{12}")


def moved_to_store(tenant_id: int, code: str, dsl: dict[str, Any]) -> dict[str, Any]:
    """The DSL with `secretName` in place of a literal `secret`, however unfinished its trigger is."""
    match dsl:
        case {"trigger": {"config": {"secret": given, **config}} as trigger}:
            try:
                value = literal_secret(given)
            except ValueError as error:
                raise PlatformError("WORKFLOW_DSL_INVALID", f"trigger.config.secret: {error}") from None
            if value:
                config["secretName"] = _name_for(tenant_id, code, value)
            return {**dsl, "trigger": {**trigger, "config": config}}
    return dsl


def _name_for(tenant_id: int, code: str, value: str) -> str:
    """A new value gets a new secret. None is ever overwritten, because a published version may use it."""
    prefix = f"webhook.{code}."
    for secret in Secret.rows.of(tenant_id).filter(name__startswith=prefix):
        with suppress(PlatformError):  # It was stored under a key that is gone.
            if compare_digest(signatures.as_bytes(secret.reveal()), signatures.as_bytes(value)):
                return secret.name
    return store_secret(tenant_id, prefix + uuid4().hex[:12], value).name


def drop_unused(deleted: Definition) -> None:
    """Of the secrets that saving made for its code or that it shared, those that no definition names."""
    remaining, text = Definition.rows.of(deleted.tenant_id), jsontext.dumps(deleted.dsl)
    for secret in Secret.rows.of(deleted.tenant_id).filter(name__startswith="webhook."):
        made = _GENERATED.fullmatch(secret.name)
        its_own = made and (made["code"] == deleted.code or secret.name in text)
        # With hosts, someone has given it a second use.
        if its_own and not secret.hosts and not remaining.filter(dsl__contains=secret.name).exists():
            secret.delete()


def key_of(tenant_id: int, trigger: WebhookTrigger) -> bytes:
    """What its deliveries are verified with."""
    secret = trigger.secret or (trigger.secret_name and find_secret(tenant_id, trigger.secret_name).reveal())
    if not secret:
        raise PlatformError("WEBHOOK_SECRET_INVALID", _("The webhook has no secret."))
    if not (key := signatures.key(trigger.auth_type, secret)):
        raise PlatformError(
            "WEBHOOK_SECRET_INVALID",
            _("With authType standard, the secret must be whsec_ and then base64."),
        )
    return key
