"""Find approval processes.

A key matches in any letter case, and its latest version is the one that starts.
"""

import re

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.db.prepared import prepared
from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.identity import Identity
from tools.approvals.models import Process
from tools.changes import Rehearsal

QUERY, CREATE = "agent:process:query", "agent:process:create"
KEY = "[A-Za-z][A-Za-z0-9_-]{0,62}"


def versions(tenant_id: int, key: str) -> QuerySet[Process]:
    """Return the versions of the process with this key, newest first."""
    rows, key = Process.rows.of(tenant_id).order_by("-version"), key.strip()
    return rows.filter(key__iexact=key) if re.fullmatch(KEY, key) else rows.none()


def latest(tenant_id: int) -> QuerySet[Process]:
    """Return the latest version of each of the tenant's processes."""
    rows = Process.rows.of(tenant_id)
    newer = rows.filter(key=OuterRef("key"), version__gt=OuterRef("version"))
    return rows.filter(~Exists(newer)).order_by("key")


@prepared
def on_form(tenant_id: int, form_key: str) -> QuerySet[Process, tuple[str, int]]:
    """Return the key and the version of each process that a new row of this form starts."""
    return (
        latest(tenant_id).alias(form=Lower("form_code")).filter(form=form_key).values_list("key", "version")
    )


def find(rehearsal: Rehearsal, key: str) -> Process | None:
    """Return a process's latest version, counting those that a dry run's earlier steps would deploy."""
    return rehearsal.made.get(("process", key.strip().lower())) or versions(rehearsal.tenant_id, key).first()


def get(tenant_id: int, key: str, version: int | None = None, *, asker: Identity | None = None) -> Process:
    """Return the process. The error suggests other keys only to an `asker` who may list them."""
    rows = versions(tenant_id, key)
    if process := (rows if version is None else rows.filter(version=version)).first():
        return process
    if newest := rows.first():
        message = _("The approval process %(key)s has no version %(version)s. Its latest is %(latest)d.")
        message %= {"key": newest.key, "version": version, "latest": newest.version}
    else:
        known = list(latest(tenant_id).values_list("key", flat=True)) if asker and asker.can(QUERY) else []
        fix = suggestion(key, known) if known else _("Deploy it first.")
        message = _("There is no approval process %(key)s. %(fix)s")
        message %= {"key": surrogates.escape(key[:100]), "fix": fix}
    raise PlatformError("APPROVAL_PROCESS_NOT_FOUND", message, status=404)
