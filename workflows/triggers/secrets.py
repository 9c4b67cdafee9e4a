"""A webhook's secret, which is kept in the secret store and never in a definition."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hmac import compare_digest
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import find_secret, store_secret
from workflows.dsl.triggers import WebhookTrigger, literal_secret
from workflows.models import Definition, WebhookSecret
from workflows.triggers import secret_rotation
from workflows.triggers.webhook import signatures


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
    for name in _holding(value, Secret.rows.of(tenant_id).filter(name__startswith=prefix)):
        if secret_rotation.in_force(tenant_id, code, name) == name:
            return name
    return store_secret(tenant_id, prefix + uuid4().hex[:12], value).name


def _holding(value: str, candidates: Iterable[Secret]) -> Iterator[str]:
    for secret in candidates:
        with suppress(PlatformError):  # It was stored under a key that is gone.
            if compare_digest(signatures.as_bytes(secret.reveal()), signatures.as_bytes(value)):
                yield secret.name


def revives_replaced(tenant_id: int, code: str, trigger: WebhookTrigger) -> bool:
    """Say whether its secret has the value of one that was replaced, and is not the one in force as well."""
    history = WebhookSecret.rows.of(tenant_id).filter(workflow_code=code)
    former = Secret.rows.of(tenant_id).filter(name__in=history.values("name"))
    names = list(_holding(_value_of(tenant_id, code, trigger), former))
    return bool(names) and all(secret_rotation.in_force(tenant_id, code, name) != name for name in names)


def drop_unused(deleted: Definition) -> None:
    """Delete the secrets that saving made for its code, or for one that is gone, and that nothing uses."""
    tenant_id = deleted.tenant_id
    remaining, history = Definition.rows.of(tenant_id), WebhookSecret.rows.of(tenant_id)
    codes = set(remaining.values_list("code", flat=True).distinct())
    if deleted.code not in codes:
        history.filter(workflow_code=deleted.code).delete()
    listening = set(history.filter(replaced_value=None).values_list("name", flat=True))
    for secret in Secret.rows.of(tenant_id).filter(name__startswith="webhook.").exclude(name__in=listening):
        made = secret_rotation.GENERATED_NAME.fullmatch(secret.name)
        orphaned = made and (made["code"] == deleted.code or made["code"] not in codes)
        # With hosts, someone has given it a second use.
        if orphaned and not secret.hosts and not remaining.filter(dsl__contains=secret.name).exists():
            secret.delete()


def _value_of(tenant_id: int, code: str, trigger: WebhookTrigger) -> str:
    if trigger.secret or not trigger.secret_name:
        return trigger.secret or ""
    return find_secret(tenant_id, secret_rotation.in_force(tenant_id, code, trigger.secret_name)).reveal()


def key_of(tenant_id: int, code: str, trigger: WebhookTrigger) -> bytes:
    """Return the key that its deliveries are verified with."""
    secret = _value_of(tenant_id, code, trigger)
    if not secret:
        raise PlatformError("WEBHOOK_SECRET_INVALID", _("The webhook has no secret."))
    if not (key := signatures.key(trigger.auth_type, secret)):
        raise PlatformError(
            "WEBHOOK_SECRET_INVALID",
            _("With Standard Webhooks, the secret must be whsec_ and then base64."),
        )
    return key
