from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import Scoped, TenantOwned


class Tenant(models.Model):
    code = models.SlugField(_("code"), max_length=63, unique=True)
    name = models.CharField(_("name"), max_length=200)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("tenant")
        verbose_name_plural = _("tenants")

    def __str__(self) -> str:
        return self.name


class AgentConfig(TenantOwned):
    """The tenant's switch. Without an enabled row, no tool runs and no model is called."""

    enabled = models.BooleanField(_("enabled"), default=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        db_table = "agent_config"
        verbose_name = _("switch")
        verbose_name_plural = _("switch")
        constraints = [models.UniqueConstraint(fields=["tenant"], name="agent_config_one_per_tenant")]

    def __str__(self) -> str:
        return str(self.tenant)


class Role(TenantOwned):
    name = models.CharField(_("name"), max_length=100)
    permissions = JSONTextField(_("permissions"), default=list, blank=True)

    class Meta:
        verbose_name = _("role")
        verbose_name_plural = _("roles")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="tenancy_role_unique_name")]

    def __str__(self) -> str:
        return self.name


class User(AbstractUser):
    """A member of one tenant. Only a superuser, who manages tenants, may belong to none."""

    tenant = models.ForeignKey(
        Tenant, models.CASCADE, null=True, blank=True, related_name="+", verbose_name=_("tenant")
    )
    is_tenant_admin = models.BooleanField(
        _("administrator"), default=False, help_text=_("Holds every permission within the tenant.")
    )
    roles = models.ManyToManyField(Role, blank=True, related_name="members", verbose_name=_("roles"))
    permissions = JSONTextField(_("permissions"), default=list, blank=True)

    rows = Scoped()

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def identity(self) -> Identity:
        if self.tenant_id is None:
            raise PlatformError(
                "AGENT_NO_TENANT_CONTEXT",
                gettext("%(user)s belongs to no tenant. Act as a member of one.") % {"user": self.username},
                status=403,
            )
        is_admin = self.is_tenant_admin or self.is_superuser
        from_roles = () if is_admin else self.roles.values_list("permissions", flat=True)
        permissions = frozenset(self.permissions).union(*from_roles)
        return Identity(self.tenant_id, self.pk, self.username, permissions, is_admin)
