from typing import Literal, TypedDict

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.tenancy.scoping import TenantOwned


class Approver(TypedDict):
    """A member or a role that a step names.

    It is matched by id, so a name that is used again inherits nothing.
    """

    id: int
    name: str


class ProcessStep(TypedDict):
    name: str
    mode: Literal["any", "all"]
    users: list[Approver]
    role: Approver | None


class Process(TenantOwned):
    """A version of an approval process, which is a chain of steps. It is never changed."""

    key = models.CharField(_("key"), max_length=63)
    version = models.PositiveIntegerField(_("version"), editable=False)
    name = models.CharField(_("name"), max_length=200)
    steps = JSONTextField(_("steps"))
    form_code = models.CharField(_("form"), max_length=100, blank=True)
    deployed_by = models.CharField(_("deployed by"), max_length=150, editable=False)
    create_time = models.DateTimeField(_("deployed"), auto_now_add=True)

    class Meta:
        verbose_name = _("process")
        verbose_name_plural = _("processes")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "key", "version"], name="approvals_process_version")
        ]
        indexes = [models.Index(fields=["tenant", "form_code"], name="approvals_process_form")]

    def __str__(self) -> str:
        return f"{self.key} v{self.version}"


class Instance(TenantOwned):
    """An approval: a single pass through a process, for a step of a run or for a row of a form."""

    class Status(models.TextChoices):
        RUNNING = "RUNNING", _("Waiting")
        APPROVED = "APPROVED", _("Approved")
        REJECTED = "REJECTED", _("Rejected")
        CANCELLED = "CANCELLED", _("Cancelled")
        FAILED = "FAILED", _("Failed")

    process = models.ForeignKey(Process, models.CASCADE, related_name="instances", verbose_name=_("process"))
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.RUNNING)
    # The index of the step that it is at, or ended at.
    step = models.PositiveSmallIntegerField(default=0, editable=False)
    reason = models.TextField(_("reason"), blank=True)
    starter = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    started_by = models.CharField(_("started by"), max_length=150)
    # Executions belong to a higher app, so there is no foreign key.
    execution_id = models.BigIntegerField(_("execution"), null=True, db_index=True)
    path = models.TextField(_("path"), blank=True)
    # The row's id, in the form that the process is bound to.
    data_id = models.BigIntegerField(_("row"), null=True, db_index=True)
    # With no constraint, as that would lock the form after its row.
    form = models.ForeignKey(
        "records.Form", models.SET_NULL, null=True, editable=False, related_name="+", db_constraint=False
    )
    table = models.ForeignKey("records.Table", models.SET_NULL, null=True, editable=False, related_name="+")
    # The column that each field was read from.
    columns = JSONTextField(default=dict, editable=False)
    # It follows an earlier approval of the row, so its values may not be its starter's own.
    restarted = models.BooleanField(default=False, editable=False)
    form_vars = JSONTextField(_("values"), default=dict)
    manifest = JSONTextField(_("manifest"), null=True)
    create_time = models.DateTimeField(_("started"))
    end_time = models.DateTimeField(_("ended"), null=True)

    class Meta:
        verbose_name = _("approval")
        verbose_name_plural = _("approvals")

    def __str__(self) -> str:
        return f"{self.process.name} #{self.pk}"

    @property
    def current_step(self) -> ProcessStep:
        return self.process.steps[self.step]

    @property
    def form_code(self) -> str:
        return "" if self.data_id is None else self.process.form_code

    @property
    def form_name(self) -> str:
        """Return the name of its row's form, or that form's code once it is deleted."""
        return self.form.published_name if self.form else self.form_code


class Task(TenantOwned):
    """A request to one person at one step of an approval and, once they have made it, their decision."""

    class Status(models.TextChoices):
        OPEN = "OPEN", _("Open")
        APPROVED = "APPROVED", _("Approved")
        REJECTED = "REJECTED", _("Rejected")
        CANCELLED = "CANCELLED", _("Closed undecided")
        REASSIGNED = "REASSIGNED", _("Reassigned")

    instance = models.ForeignKey(Instance, models.CASCADE, related_name="tasks", verbose_name=_("approval"))
    # The step's index, as two steps may share a name. Null for some that closed before it was recorded.
    step = models.PositiveSmallIntegerField(null=True, editable=False)
    step_name = models.CharField(_("step"), max_length=200)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # A decision outlives the account of whoever made it.
    username = models.CharField(_("approver"), max_length=150)
    # The role in which they were asked, and which they must still hold when they decide.
    role_id = models.BigIntegerField(null=True, editable=False)
    # The step cannot be passed without this approval.
    needed = models.BooleanField(default=False, editable=False)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.OPEN, db_index=True)
    comment = models.TextField(_("comment"), blank=True)
    reassigned_by = models.CharField(max_length=150, blank=True, editable=False)
    reassigned_to = JSONTextField(default=list, editable=False)
    create_time = models.DateTimeField(_("asked"))
    end_time = models.DateTimeField(_("closed"), null=True)

    class Meta:
        verbose_name = _("approval task")
        verbose_name_plural = _("approval tasks")

    def __str__(self) -> str:
        return f"{self.step_name}: {self.username}"

    @property
    def approved(self) -> bool | None:
        return {"APPROVED": True, "REJECTED": False}.get(self.status)
