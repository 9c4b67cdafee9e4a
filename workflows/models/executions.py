"""The tables for runs and their journals. A `Step` is one journal entry."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.fair_share import Share
from agent_platform.tenancy.scoping import Scoped, TenantOwned
from workflows.interpreter.entries import Status
from workflows.models.definitions import Bundle, Definition

STATUS_LABELS = {
    Status.CREATED.value: _("Created"),
    Status.RUNNING.value: _("Running"),
    Status.INTERRUPTED.value: _("Waiting"),
    Status.SUCCEEDED.value: _("Succeeded"),
    Status.FAILED.value: _("Failed"),
    Status.REJECTED.value: _("Rejected"),
    Status.CANCELLED.value: _("Cancelled"),
    Status.COMPENSATING.value: _("Undoing"),
    Status.COMPENSATED.value: _("Undone"),
    Status.COMPENSATION_FAILED.value: _("Undo failed"),
}
STATUS_TONES = {
    Status.SUCCEEDED.value: "success",
    Status.FAILED.value: "error",
    Status.COMPENSATION_FAILED.value: "error",
    Status.INTERRUPTED.value: "warning",
    Status.COMPENSATING.value: "info",
    Status.CREATED.value: "info",
    Status.RUNNING.value: "info",
    Status.COMPENSATED.value: "",
    Status.REJECTED.value: "",
    Status.CANCELLED.value: "",
}


class Execution(TenantOwned):
    """A run of a definition. The journal is the source of truth, and most of this row summarises it."""

    definition = models.ForeignKey(
        Definition, models.RESTRICT, related_name="executions", verbose_name=_("definition")
    )
    bundle = models.ForeignKey(Bundle, models.RESTRICT, null=True, related_name="executions", editable=False)
    workflow_code = models.CharField(_("workflow"), max_length=63)
    workflow_version = models.PositiveIntegerField(_("version"))
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        related_name="+",
        db_index=False,
        verbose_name=_("runs as"),
    )
    # Set when that member is deleted.
    deleted_user_name = models.CharField(max_length=150, blank=True, editable=False)
    # Its steps' idempotency keys derive from this, so they differ between installations too.
    key = models.UUIDField(default=uuid4, editable=False)
    # The hash of the caller's idempotency key, with whatever that key is unique within.
    request_key = models.CharField(max_length=64, null=True, unique=True, editable=False)  # noqa: DJ001
    headless = models.BooleanField(_("started by a trigger"), default=False, editable=False)
    # How many runs, each started by a trigger, have led to it, itself included. 0 for a person's run.
    trigger_depth = models.PositiveSmallIntegerField(default=0, editable=False)
    # What was fixed when it started, beyond its definition and its bundle.
    pinned = JSONTextField(null=True, editable=False)
    # Its `concurrency_limits.Terms`, if it counts towards a limit.
    concurrency = JSONTextField(null=True, editable=False)

    status = models.CharField(_("status"), max_length=20, choices=STATUS_LABELS, default=Status.CREATED.value)
    # It is CREATED, and waits for a place under its concurrency key, or for its schedule's last run.
    queued = models.BooleanField(default=False, editable=False)
    cancelled = models.BooleanField(default=False, editable=False)
    undoing = models.BooleanField(default=False, editable=False)
    # It is COMPENSATED, and has made a change that has no undo.
    partly_undone = models.BooleanField(default=False, editable=False)
    # It is REJECTED, because nobody answered its gate in time.
    timed_out = models.BooleanField(default=False, editable=False)
    current_node = models.CharField(_("current node"), max_length=63, blank=True)
    failed_at_node = models.CharField(_("failed at"), max_length=63, blank=True)
    error_code = models.CharField(_("error code"), max_length=100, blank=True)
    error_msg = models.TextField(_("error"), blank=True)
    # Null while it runs, or where the state is too large for a row: then the journal is read instead.
    variable_snapshot = JSONTextField(null=True, editable=False)
    total_tokens = models.BigIntegerField(_("tokens"), default=0)
    begin_time = models.DateTimeField(_("began"))
    end_time = models.DateTimeField(_("ended"), null=True, db_index=True)

    # The number of the holder's claim in the journal.
    lease = models.PositiveIntegerField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)
    recoveries = models.PositiveSmallIntegerField(default=0, editable=False)
    # When it is due for a driver. Null exactly when it has nothing to do.
    wake_at = models.DateTimeField(null=True, db_index=True, editable=False)

    # Not stored. A claim sets it if the last driver was cut short, perhaps between two commits.
    taken_over = False

    class Meta:
        db_table = "agent_workflow_execution"
        verbose_name = _("execution")
        verbose_name_plural = _("executions")
        indexes = [
            models.Index(fields=["tenant", "status"], name="agent_execution_status"),
            models.Index(fields=["tenant", "workflow_code"], name="agent_execution_code"),
            # For counts. The two above keep their rows in the order of ids, as lists need.
            models.Index(fields=["tenant", "status", "workflow_code"], name="agent_execution_counts"),
            models.Index(fields=["user", "tenant"], name="agent_execution_user"),
            models.Index(fields=["tenant", "definition"], name="agent_execution_definition"),
            models.Index(fields=["tenant", "begin_time", "user"], name="agent_execution_began"),
            models.Index(
                fields=["tenant", "status", "begin_time", "workflow_code"], name="agent_execution_by_day"
            ),
            models.Index(fields=["tenant", "workflow_code", "wake_at"], name="agent_execution_queue"),
        ]

    @property
    def status_label(self) -> str:
        """The status for people, which tells apart some cases that the API's names don't."""
        if self.queued:
            return str(_("Queued"))
        if self.undoing and self.status == Status.INTERRUPTED:
            return str(_("Undo waiting"))
        if self.cancelled and self.status in (Status.RUNNING, Status.INTERRUPTED):
            return str(_("Cancelling") if self.status == Status.RUNNING else _("Cancelled, in doubt"))
        if self.timed_out:
            return str(_("Timed out"))
        return str(_("Partly undone") if self.partly_undone else STATUS_LABELS[self.status])

    @property
    def former_user(self) -> str | None:
        """Name the run's user, if they have been deleted."""
        name = self.deleted_user_name
        return _("%(name)s (deleted)") % {"name": name} if name else None

    @property
    def tone(self) -> str:
        return "warning" if self.partly_undone else STATUS_TONES[self.status]

    def __str__(self) -> str:
        return f"{self.workflow_code} #{self.pk}"

    @property
    def share(self) -> Share:
        return Share(self.tenant_id, self.workflow_code)

    @property
    def busy_status(self) -> Status:
        return Status.COMPENSATING if self.undoing else Status.RUNNING


class Step(models.Model):
    """An entry of an execution's journal. It is inserted once and never changed.

    (execution, seq) is the only index, and it is also the fence: see `engine.journal`.
    """

    execution = models.ForeignKey(
        Execution, models.CASCADE, related_name="+", db_index=False, verbose_name=_("execution")
    )
    seq = models.PositiveIntegerField(_("number"))
    kind = models.CharField(_("kind"), max_length=12)
    status = models.CharField(_("status"), max_length=20, blank=True)
    path = models.TextField(_("path"), blank=True)
    node_id = models.CharField(_("node"), max_length=63, blank=True)
    node_name = models.TextField(_("name"), blank=True)
    node_type = models.CharField(_("type"), max_length=100, blank=True)
    parent_node_id = models.CharField(_("inside"), max_length=63, blank=True)
    tool_id = models.CharField(_("tool"), max_length=200, blank=True)
    attempt = models.PositiveIntegerField(_("attempt"), default=0)
    # The number of the RUNNING entry that this one gives a result to.
    closes = models.PositiveIntegerField(null=True, editable=False)
    # It made a write, which its detail describes for the receipt.
    wrote = models.BooleanField(default=False, editable=False)
    input = JSONTextField(_("input"), null=True)
    writes = JSONTextField(_("output"), null=True)
    detail = JSONTextField(_("detail"), null=True)
    begin_time = models.DateTimeField(_("began"))
    end_time = models.DateTimeField(_("ended"), null=True)

    rows = Scoped("execution__tenant")
    _unscoped = models.Manager()

    class Meta:
        db_table = "agent_node_execution"
        verbose_name = _("step")
        verbose_name_plural = _("steps")
        constraints = [models.UniqueConstraint(fields=["execution", "seq"], name="agent_node_execution_seq")]

    def __str__(self) -> str:
        return self.path or self.kind

    @classmethod
    def of(cls, execution: Execution | int) -> "models.QuerySet[Step]":
        """Return an execution's journal, unscoped: the caller found the execution within its tenant."""
        return cls._unscoped.filter(execution=execution)
