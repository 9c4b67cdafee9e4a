from collections.abc import Collection
from typing import Any, ClassVar

from cryptography.fernet import InvalidToken
from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models, transaction
from django.utils.functional import cached_property
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agent_platform import surrogates
from agent_platform.db.fields import JSONTextField
from agent_platform.errors import PlatformError
from agent_platform.tenancy import names
from agent_platform.tenancy.encryption import cipher
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.hosts import canonical_host
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import Scoped, TenantOwned
from agent_platform.tenancy.sessions import end_sessions


class Tenant(models.Model):
    code = models.SlugField(_("code"), max_length=63, unique=True)
    name = models.CharField(_("name"), max_length=200)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("tenant")
        verbose_name_plural = _("tenants")

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        message = gettext("The tenant %(code)s already exists. Choose another code.")
        names.check_free(self, Tenant.objects.all(), "code", message)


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

    def clean(self) -> None:
        message = gettext("A role named %(name)s already exists. Letter case and accents don't count.")
        names.check_free(self, Role.rows.of(self.tenant_id), "name", message)

    @cached_property
    def member_ids(self) -> frozenset[int]:
        """The ids of its members, as they were when first asked for."""
        return frozenset(self.members.values_list("pk", flat=True))


def _revoke(user_ids: Collection[int]) -> None:
    """Delete the tokens and sessions of members who are inactive, or were until now.

    The latter catches a login that overlapped the deactivation, and a deactivation made in SQL.
    """
    if user_ids:
        Token.rows.across_tenants().filter(user__in=user_ids).delete()
        end_sessions(user_ids)


class _Members(models.QuerySet["User"]):
    def update(self, **values: Any) -> int:
        if "is_active" not in values:
            return super().update(**values)
        with transaction.atomic():
            was_active = dict(self.values_list("pk", "is_active"))
            count = super().update(**values)
            now = _Members(User).filter(pk__in=was_active).values_list("pk", "is_active")
            _revoke([pk for pk, is_active in now if not (is_active and was_active[pk])])
        return count


class _MemberManager(UserManager["User"]):
    use_in_migrations = False

    def get_queryset(self) -> _Members:
        return _Members(self.model, using=self._db)

    def create_superuser(self, username: str, *args: Any, **fields: Any) -> "User":
        """Create a superuser, refusing a name that reads like another's.

        Django refuses only the very same name.
        """
        User(username=username).clean()
        return super().create_superuser(username, *args, **fields)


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
    time_zone = models.CharField(
        _("time zone"),
        max_length=64,
        blank=True,
        help_text=_("Pages show and take times in it. If left empty, it is taken from the member's browser."),
    )

    rows = Scoped()
    objects: ClassVar[_MemberManager] = _MemberManager()

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def save(self, *args: Any, **options: Any) -> None:
        fields = options.get("update_fields")
        with transaction.atomic():
            if self.pk and (fields is None or "is_active" in fields):
                # Through the one place that notices a deactivation.
                _Members(User).filter(pk=self.pk).update(is_active=self.is_active)
            super().save(*args, **options)

    def clean(self) -> None:
        super().clean()
        message = gettext("The name %(name)s is taken. All tenants share one login page, so choose another.")
        names.check_free(self, _Members(User), "username", message)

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


class Token(models.Model):
    """An API token, with which a program acts as a member. Only the hash of its text is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens", verbose_name=_("member"))
    name = models.CharField(_("name"), max_length=100, blank=True, help_text=_("What it is used for."))
    prefix = models.CharField(_("starts with"), max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)

    rows = Scoped("user__tenant")
    _unscoped = models.Manager()

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name or f"{self.prefix}…"


class Secret(TenantOwned):
    name = ExactCharField(_("name"), max_length=200)
    encrypted_value = models.TextField(editable=False)
    hosts = JSONTextField(_("hosts"), default=list, blank=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        verbose_name = _("secret")
        verbose_name_plural = _("secrets")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="tenancy_secret_unique_name")]

    def __str__(self) -> str:
        return self.name

    def set_value(self, text: str) -> None:
        self.encrypted_value = cipher().encrypt(surrogates.encode_losslessly(text)).decode()

    def reveal(self) -> str:
        try:
            return surrogates.decode_losslessly(cipher().decrypt(self.encrypted_value))
        except InvalidToken:
            raise PlatformError(
                "SECRET_UNREADABLE",
                gettext(
                    "The secret %(name)s was stored under another SECRET_KEY. "
                    "Add that key to SECRET_KEY_FALLBACKS, or enter the value again."
                )
                % {"name": self.name},
                status=409,
            ) from None

    def allows(self, host: str) -> bool:
        """Return whether the value may be sent to this host (a name or an address, without a port)."""
        wanted = canonical_host(host)
        return wanted is not None and wanted in map(canonical_host, self.hosts)


class LoginAttempt(models.Model):
    """A recent login that has not succeeded. It belongs to no tenant, and no page shows it."""

    # The column compares as the members' does, so each spelling that MySQL would accept counts as one name.
    username = models.CharField(max_length=150, db_index=True)
    source = models.CharField(max_length=64, db_index=True)
    time = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.source


class Submission(models.Model):
    """A form that was sent to the admin, and the reply to it. See `submissions`. No page shows it."""

    digest = models.CharField(max_length=64, unique=True)
    # Encrypted, and empty while the form is being handled.
    reply = models.TextField()
    time = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class ArchivedLogEntry(models.Model):
    """A change that a member made in the admin before they were deleted. See `admin_history`."""

    content_type = models.ForeignKey("contenttypes.ContentType", models.CASCADE, related_name="+")
    object_id = models.TextField()
    username = models.CharField(max_length=150)
    action_time = models.DateTimeField()
    change_message = models.TextField()

    def __str__(self) -> str:
        return f"#{self.pk}"
