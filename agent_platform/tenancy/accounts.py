"""Tenants and members, made and retired."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import AgentConfig, Tenant, User
from agent_platform.tenancy.permissions import check_known


@transaction.atomic
def create_tenant(code: str, password: str | None) -> User:
    """An enabled tenant. Returns its administrator, `CODE-admin`."""
    if Tenant.objects.filter(code__iexact=code).exists():
        raise PlatformError(
            "TENANT_EXISTS",
            _("The tenant %(code)s already exists. Choose another code.") % {"code": code},
            status=409,
        )
    tenant = Tenant(code=code, name=code)
    _check(tenant, "TENANT_INVALID", exclude=["name"])
    tenant.save()
    AgentConfig(tenant=tenant).save()
    return create_user(tenant, f"{code}-admin", password, is_admin=True)


@transaction.atomic
def retire_tenant(tenant: Tenant) -> None:
    """Nobody can act in it any more, and all its rows stay. A superuser may be needed elsewhere."""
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
    """A member. One who holds any permission may enter the admin, which shows only what they allow."""
    granted = sorted(set(permissions))
    check_known(tenant.pk, granted)
    user = User(
        tenant=tenant,
        username=User.normalize_username(username),
        permissions=granted,
        is_tenant_admin=is_admin,
        is_staff=is_admin or any(name.startswith("agent:") for name in granted),
    )
    user.set_password(password)
    _check(user, "USER_INVALID")
    if User.rows.across_tenants().filter(username__iexact=user.username).exists():
        raise PlatformError(
            "USER_EXISTS",
            _("The name %(name)s is taken. All tenants share one login page, so choose another.")
            % {"name": username},
            status=409,
        )
    user.save()
    return user


def _check(row: models.Model, code: str, exclude: Iterable[str] = ()) -> None:
    try:
        row.clean_fields(exclude=set(exclude))
    except ValidationError as error:
        causes = (f"{field}: {' '.join(texts)}" for field, texts in error.message_dict.items())
        raise PlatformError(code, " ".join(causes)) from None
