"""The tables for versions of workflows, their webhooks' secrets, and the sub-workflows that they pin."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.tenancy.fields import ExactCharField
from agent_platform.tenancy.scoping import Scoped, TenantOwned


class Definition(TenantOwned):
    """A version of a workflow. Only a draft's `dsl` ever changes."""

    class Status(models.TextChoices):
        DRAFT = "DRAFT", _("Draft")
        PUBLISHED = "PUBLISHED", _("Published")
        DISABLED = "DISABLED", _("Disabled")

    class Source(models.TextChoices):
        MANUAL = "MANUAL", _("Written or drawn")
        AUTO = "AUTO", _("Planned from a sentence")

    code = models.CharField(_("code"), max_length=63)
    version = models.PositiveIntegerField(_("version"))
    revision = models.PositiveIntegerField(_("revision"), default=1)
    name = models.CharField(_("name"), max_length=200)
    description = models.TextField(_("description"), blank=True)
    dsl = JSONTextField(_("definition"))
    digest = models.CharField(max_length=64, editable=False)
    status = models.CharField(_("status"), max_length=16, choices=Status, default=Status.DRAFT)
    primary_flag = models.BooleanField(_("primary"), default=False)
    source = models.CharField(_("source"), max_length=16, choices=Source, default=Source.MANUAL)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("owner")
    )
    publisher = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("publisher")
    )
    # The hash of the idempotency key with which it was created.
    request_key = models.CharField(max_length=64, null=True, unique=True, editable=False)  # noqa: DJ001
    # Its sub-workflows as they were when it was published.
    bundle = models.ForeignKey("Bundle", models.RESTRICT, null=True, related_name="parents", editable=False)
    # The DSL's `trigger`, so that a delivery can be checked without reading the whole definition.
    trigger_spec = JSONTextField(null=True, editable=False)
    trigger_type = models.CharField(_("trigger"), max_length=32, blank=True)
    trigger_key = models.CharField(_("trigger key"), max_length=200, blank=True)
    # Only a code's effective version is armed, and only an armed one has a path or a next start.
    trigger_armed = models.BooleanField(default=False, editable=False)
    webhook_path = ExactCharField(max_length=64, null=True, unique=True, editable=False)
    trigger_next_fire_at = models.DateTimeField(_("next start"), null=True, db_index=True)
    # Set from a restore until the trigger has caught up: see `triggers/restores.py`.
    trigger_backup_time = models.DateTimeField(null=True, editable=False)
    trigger_skip_time = models.DateTimeField(_("last skipped"), null=True, editable=False)
    trigger_skip_reason = models.TextField(blank=True, editable=False)
    trigger_skip_count = models.PositiveIntegerField(default=0, editable=False)
    create_time = models.DateTimeField(_("created"), auto_now_add=True)
    update_time = models.DateTimeField(_("updated"), auto_now=True)

    class Meta:
        db_table = "agent_workflow_def"
        verbose_name = _("definition")
        verbose_name_plural = _("definitions")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "code", "version"], name="agent_workflow_def_version")
        ]
        indexes = [
            models.Index(fields=["tenant", "trigger_key"], name="agent_workflow_def_trigger"),
            # A delivery names no tenant.
            models.Index(fields=["trigger_key"], name="agent_workflow_def_key"),
        ]

    def __str__(self) -> str:
        return f"{self.code} v{self.version}"

    def was_planned_by(self, user_id: int) -> bool:
        return (self.owner_id, self.source) == (user_id, self.Source.AUTO)


class WebhookSecret(TenantOwned):
    """A stored secret that a workflow's webhook has used. Each workflow code has one in force."""

    workflow_code = models.CharField(max_length=63)
    name = ExactCharField(max_length=200)
    # Null while it is in force. Then a fingerprint of what it held, as a new value is a new secret.
    replaced_value = models.CharField(max_length=64, null=True)  # noqa: DJ001

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "workflow_code", "name"], name="workflows_secret_once")
        ]

    def __str__(self) -> str:
        return self.name


class Bundle(TenantOwned):
    """The sub-workflows that an execution or a published definition pinned.

    It holds their text, so nothing that later happens to them can change a run. All who pin the same
    versions share one row.
    """

    digest = models.CharField(max_length=64, unique=True)
    workflows = JSONTextField()

    def __str__(self) -> str:
        return self.digest


class Pin(models.Model):
    """The version that a bundle pinned for one reference, which is `code` or `code@version`."""

    bundle = models.ForeignKey(Bundle, models.CASCADE, related_name="pins")
    reference = models.CharField(max_length=80)
    definition = models.ForeignKey(Definition, models.CASCADE, related_name="pins")

    rows = Scoped("bundle__tenant")
    _unscoped = models.Manager()

    def __str__(self) -> str:
        return self.reference
