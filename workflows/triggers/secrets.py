"""A trigger's `secret`, which is kept in the secret store and never in a definition."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hmac import compare_digest
from typing import Any
from uuid import uuid4

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import Secret
from agent_platform.tenancy.secrets import store_secret
from workflows.dsl.triggers import SECRET_PREFIX, literal_secret
from workflows.models import Definition, WebhookSecret
from workflows.triggers import secret_rotation


def moved_to_store(tenant_id: int, code: str, dsl: dict[str, Any]) -> dict[str, Any]:
    """Return the DSL with `secretName` in place of a literal `secret`, however unfinished its trigger is."""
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
    """Return the name of a stored secret with this value. None is overwritten, as a version may use it."""
    prefix = f"{SECRET_PREFIX}{code}."
    for name in _holding(value, Secret.rows.of(tenant_id).filter(name__startswith=prefix)):
        if secret_rotation.in_force(tenant_id, code, name) == name:
            return name
    return store_secret(tenant_id, prefix + uuid4().hex[:12], value).name


def _holding(value: str, candidates: Iterable[Secret]) -> Iterator[str]:
    for secret in candidates:
        with suppress(PlatformError):  # It was stored under a key that is gone.
            if compare_digest(*map(surrogates.encode_losslessly, (secret.reveal(), value))):
                yield secret.name


def revives_replaced(tenant_id: int, code: str, value: str) -> bool:
    """Return whether a value is that of a replaced secret of this workflow, and not of the one in force."""
    history = WebhookSecret.rows.of(tenant_id).filter(workflow_code=code)
    former = Secret.rows.of(tenant_id).filter(name__in=history.values("name"))
    names = list(_holding(value, former))
    return bool(names) and all(secret_rotation.in_force(tenant_id, code, name) != name for name in names)


def drop_unused(deleted: Definition) -> None:
    """Delete the secrets that saving made for its code, or for one that is gone, and that nothing uses."""
    tenant_id = deleted.tenant_id
    remaining, history = Definition.rows.of(tenant_id), WebhookSecret.rows.of(tenant_id)
    codes = set(remaining.values_list("code", flat=True).distinct())
    if deleted.code not in codes:
        history.filter(workflow_code=deleted.code).delete()
    listening = set(history.filter(replaced_value=None).values_list("name", flat=True))
    for secret in (
        Secret.rows.of(tenant_id).filter(name__startswith=SECRET_PREFIX).exclude(name__in=listening)
    ):
        made = secret_rotation.GENERATED_NAME.fullmatch(secret.name)
        orphaned = made and (made["code"] == deleted.code or made["code"] not in codes)
        # With hosts, someone has given it a second use.
        if orphaned and not secret.hosts and not remaining.filter(dsl__contains=secret.name).exists():
            secret.delete()
