"""Find and store a tenant's secrets by name."""

from collections.abc import Iterable

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.tenancy.hosts import checked_hosts
from agent_platform.tenancy.models import Secret


def find_secret(tenant_id: int, name: str) -> Secret:
    secret = first(_named(tenant_id, name)) if _is_name(name) else None
    if secret is None:
        raise PlatformError(
            "SECRET_NOT_FOUND",
            _("There is no secret named %(name)r. Check its letter case, or add it under Secrets.")
            % {"name": name},
            status=404,
        )
    return secret


@prepared
def _named(tenant_id: int, name: str) -> QuerySet[Secret]:
    return Secret.rows.of(tenant_id).filter(name=name)


def store_secret(tenant_id: int, name: str, value: str, hosts: Iterable[str] = ()) -> Secret:
    """Add the secret, or replace the value and the hosts of the one with this name."""
    check_name(name)
    draft = Secret(hosts=checked_hosts(hosts))
    draft.set_value(value)
    secret, _created = Secret.rows.of(tenant_id).update_or_create(
        tenant_id=tenant_id,
        name=name,
        defaults={"encrypted_value": draft.encrypted_value, "hosts": draft.hosts},
    )
    return secret


def check_name(name: str) -> None:
    if not _is_name(name):
        raise PlatformError(
            "SECRET_INVALID",
            _("A secret's name is 1 to 200 printable characters, with no space at either end."),
        )


def _is_name(name: str) -> bool:
    # Even MySQL's binary collation ignores trailing spaces, and no database takes a lone surrogate.
    return 0 < len(name) <= 200 and name.isprintable() and name == name.strip()
