"""The tables for what runs wait on, who is asked, and the events that arrive for them."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.db.fields import JSONTextField
from agent_platform.stored_text import translated
from agent_platform.tenancy.models import User
from agent_platform.tenancy.scoping import TenantOwned
from workflows.interpreter.entries import WaitKind
from workflows.models.executions import Execution

KIND_LABELS = {
    WaitKind.CONFIRM.value: _("Confirmation"),
    WaitKind.APPROVAL.value: _("Approval"),
    WaitKind.TIMER.value: _("Timer"),
    WaitKind.EVENT.value: _("Event"),
    WaitKind.IN_DOUBT.value: _("In doubt"),
}


class Event(TenantOwned):
    """An event that was sent. It is kept for executions that began before it and have yet to reach a wait."""

    # A hash, because the databases' collations take `Abc` for `abc`.
    key_hash = models.CharField(max_length=64)
    payload = JSONTextField(null=True)
    create_time = models.DateTimeField(db_index=True)
    delivered = models.BooleanField(default=False, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["key_hash", "create_time"], name="workflows_event_key")]

    def __str__(self) -> str:
        return f"#{self.pk}"


class Wait(TenantOwned):
    """A step that is suspended. It holds no thread."""

    execution = models.ForeignKey(
        Execution, models.CASCADE, related_name="waits", db_index=False, verbose_name=_("execution")
    )
    # A copy of its execution's, so that open waits are counted by workflow from an index alone.
    workflow_code = models.CharField(max_length=63, editable=False)
    # The numbers of the journal entries that opened and closed it.
    seq = models.PositiveIntegerField(editable=False)
    closed_seq = models.PositiveIntegerField(null=True, editable=False)
    kind = models.CharField(_("kind"), max_length=12, choices=KIND_LABELS)
    path = models.TextField(_("path"))
    node_id = models.CharField(_("node"), max_length=63)
    node_name = models.TextField(_("name"), blank=True)
    message = models.TextField(_("message"), blank=True)
    # What an answer is checked against, and whatever else its node wants shown.
    terms = JSONTextField(default=dict, editable=False)
    manifest = JSONTextField(null=True, editable=False)
    assignees: "models.ManyToManyField[User, Assignee]" = models.ManyToManyField(
        settings.AUTH_USER_MODEL, through="Assignee", related_name="+", verbose_name=_("assignees")
    )
    due_at = models.DateTimeField(_("due"), null=True)
    key_hash = models.CharField(max_length=64, blank=True, editable=False)
    # The event that it took. No foreign key, as events are cleared away on their own schedule.
    event_id = models.BigIntegerField(null=True, editable=False)
    create_time = models.DateTimeField(_("opened"))

    class Meta:
        verbose_name = _("wait")
        verbose_name_plural = _("waits")
        constraints = [models.UniqueConstraint(fields=["execution", "seq"], name="workflows_wait_seq")]
        indexes = [
            models.Index(fields=["closed_seq", "due_at"], name="workflows_wait_due"),
            models.Index(fields=["key_hash", "closed_seq"], name="workflows_wait_key"),
            models.Index(
                fields=["tenant", "kind", "closed_seq", "workflow_code"], name="workflows_wait_kind"
            ),
            # As wide as any query of one execution's waits, or SQLite would take the index above for it.
            models.Index(fields=["execution", "closed_seq", "tenant", "kind"], name="workflows_wait_open"),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def shown_message(self) -> str:
        """The message, in the reader's language where the platform wrote it and not the workflow's author."""
        return translated(self.message) if self.kind in (WaitKind.IN_DOUBT, WaitKind.TIMER) else self.message


class Assignee(TenantOwned):
    """A person whom a wait asks. It repeats some of the wait's columns, so their lists read one index."""

    wait = models.ForeignKey(Wait, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    execution = models.ForeignKey(Execution, models.CASCADE, related_name="+", db_index=False)
    # Null once the wait has closed.
    open_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["wait", "tenant", "user"], name="workflows_assignee_once")
        ]
        indexes = [
            models.Index(
                fields=["user", "tenant", "open_since", "wait", "execution"], name="workflows_assignee_todo"
            ),
            models.Index(fields=["execution", "user", "tenant"], name="workflows_assignee_run"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"

    @classmethod
    def of(cls, wait: Wait) -> "models.QuerySet[Assignee]":
        return cls.rows.of(wait.tenant_id).filter(wait=wait.pk)


class Reassignment(TenantOwned):
    """The record of a gate, or of a task in an approval, being handed to other people."""

    execution = models.ForeignKey(Execution, models.CASCADE, related_name="+")
    wait = models.ForeignKey(Wait, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    # Names, because the record outlives the accounts.
    username = models.CharField(max_length=150)
    former = JSONTextField(default=list)
    assignees = JSONTextField(default=list)
    comment = models.TextField(blank=True)
    create_time = models.DateTimeField()

    def __str__(self) -> str:
        return f"#{self.pk}"
