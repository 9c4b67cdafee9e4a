"""Tracks which of the secrets that a workflow's trigger has had is in force.

A secret belongs to the workflow, not to one version. Once a version listens with another secret, the one
before is replaced, and whichever version names it gets the newest instead. Only entering its value again
brings it back.
"""

import re
from hashlib import sha256
from typing import Any

from django.db.models import QuerySet

from agent_platform.db.prepared import prepared
from agent_platform.tenancy.models import Secret
from workflows.dsl.triggers import SECRET_PREFIX
from workflows.models import Definition, WebhookSecret

GENERATED_NAME = re.compile(re.escape(SECRET_PREFIX) + r"(?P<code>\w+)\.[0-9a-f]{12}")


def in_force(tenant_id: int, code: str, name: str) -> str:
    """Return the name of the secret that applies where a version of this code names `name`."""
    history = dict(_history(tenant_id, code))
    # A definition that was copied or imported from another workflow names a secret of that one.
    if name not in history and (generated := GENERATED_NAME.fullmatch(name)):
        history = dict(_history(tenant_id, generated["code"]))
    replaced = history.get(name)
    if replaced is None or _fingerprint(tenant_id, name) not in (replaced, ""):
        return name
    return next(current for current, fingerprint in history.items() if fingerprint is None)


def note_listening(definition: Definition, secret_name: str | None) -> None:
    """Mark every other secret of its code as replaced. The caller has locked the code's versions."""
    if not secret_name:
        return
    tenant_id, code = definition.tenant_id, definition.code
    current = in_force(tenant_id, code, secret_name)
    history = dict(_history(tenant_id, code))
    for name in {current, secret_name, *history}:
        if name == current or history.get(name) is None:
            WebhookSecret.rows.of(tenant_id).update_or_create(
                tenant_id=tenant_id,
                workflow_code=code,
                name=name,
                defaults={"replaced_value": None if name == current else _fingerprint(tenant_id, name)},
            )


def dsl_with_secret_in_force(definition: Definition) -> dict[str, Any]:
    match definition.dsl:
        case {"trigger": {"config": {"secretName": str(name)} as config} as trigger}:
            current = in_force(definition.tenant_id, definition.code, name)
            return {**definition.dsl, "trigger": {**trigger, "config": {**config, "secretName": current}}}
    return definition.dsl


@prepared
def _history(tenant_id: int, code: str) -> QuerySet[WebhookSecret, tuple[str, str | None]]:
    return WebhookSecret.rows.of(tenant_id).filter(workflow_code=code).values_list("name", "replaced_value")


def _fingerprint(tenant_id: int, name: str) -> str:
    """Digest the encrypted value, which differs each time that one is entered. Empty if it is gone."""
    secret = Secret.rows.of(tenant_id).filter(name=name).first()
    return sha256(secret.encrypted_value.encode()).hexdigest() if secret else ""
