"""Create tenants and members, and retire tenants."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import models, transaction

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig, Tenant, User
from agent_platform.tenancy.permissions import check_known


@transaction.atomic
def create_tenant(code: str, password: str | None) -> User:
    """Create an enabled tenant, and return its administrator, `CODE-admin`."""
    tenant = Tenant(code=code, name=code)
    _check(tenant, "TENANT_INVALID", "TENANT_EXISTS", exclude=["name"])
    tenant.save()
    AgentConfig(tenant=tenant).save()
    return create_user(tenant, f"{code}-admin", password, is_admin=True)


@transaction.atomic
def retire_tenant(tenant: Tenant) -> None:
    """Switch the tenant off and deactivate its members. Its rows stay, and so do its superusers."""
    AgentConfig.rows.of(tenant.pk).update(enabled=False, update_time=clock.now())
    User.rows.of(tenant.pk).filter(is_superuser=False).update(is_active=False)


def create_user(
    tenant: Tenant,
    username: str,
    password: str | None,
    permissions: Iterable[str] = (),
    *,
    is_admin: bool = False,
) -> User:
    granted = sorted(set(permissions))
    check_known(tenant.pk, granted)
    user = User(
        tenant=tenant,
        username=User.normalize_username(username),
        permissions=granted,
        is_tenant_admin=is_admin,
        is_staff=is_admin,
    )
    user.set_password(password)
    _check(user, "USER_INVALID", "USER_EXISTS")
    user.save()
    return user


def _check(row: models.Model, invalid: str, taken: str, exclude: Iterable[str] = ()) -> None:
    """Validate a row. Raise the code `invalid` for a bad field, and `taken` for a name that is in use."""
    try:
        row.clean_fields(exclude=set(exclude))
    except ValidationError as error:
        causes = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
        raise PlatformError(invalid, " ".join(causes)) from None
    try:
        row.clean()
    except ValidationError as error:
        raise PlatformError(taken, " ".join(error.messages), status=409) from None
