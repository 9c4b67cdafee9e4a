"""The inbox's tables: notices, the index of answered waits, and the queue of mail."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agent_platform.stored_text import translated
from agent_platform.tenancy.scoping import TenantOwned
from tools.approvals.models import Task
from workflows.interpreter.entries import FAILED_ON_PURPOSE
from workflows.models import Execution, Wait


class Notice(TenantOwned):
    """A person's notice of one kind about one workflow. It shows while its count is above zero."""

    class Kind(models.TextChoices):
        RUN_FAILED = "RUN_FAILED", _("Run failed")
        UNDO_FAILED = "UNDO_FAILED", _("Undo failed")
        TRIGGER_SKIPPED = "TRIGGER_SKIPPED", _("Trigger skipped")
        SCHEDULE_INVALID = "SCHEDULE_INVALID", _("Schedule invalid")
        QUOTA_WARNED = "QUOTA_WARNED", _("Quota warning")
        NO_ASSIGNEE = "NO_ASSIGNEE", _("Nobody can answer")
        APPROVAL_FAILED = "APPROVAL_FAILED", _("Approval failed")
        REJECTED = "REJECTED", _("Rejected")
        TIMED_OUT = "TIMED_OUT", _("Timed out")
        CANCELLED = "CANCELLED", _("Cancelled")

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    workflow_code = models.CharField(max_length=63)  # Empty where it is about quotas.
    kind = models.CharField(max_length=20, choices=Kind)
    # Keeps apart the notices that must not be merged, such as the rejections of two requests.
    subject = models.CharField(max_length=63, blank=True)
    count = models.PositiveIntegerField(default=0)
    # The runs that it counts, so that a retry takes away its own and no other.
    runs = models.ManyToManyField(Execution, related_name="+")
    # The remaining fields describe the latest occurrence.
    name = models.CharField(max_length=200, blank=True)
    execution = models.ForeignKey(Execution, models.SET_NULL, null=True, related_name="+")
    # The path of the form's row that it is about.
    row_url = models.CharField(max_length=300, blank=True)
    message = models.TextField(blank=True)
    # A person's own words, which are never translated.
    comment = models.TextField(blank=True)
    update_time = models.DateTimeField()

    class Meta:
        verbose_name = _("notice")
        verbose_name_plural = _("notices")
        constraints = [
            models.UniqueConstraint(
                fields=["user", "workflow_code", "kind", "subject"], name="inbox_notice_folding"
            )
        ]

    def __str__(self) -> str:
        return f"{self.title}: {self.get_kind_display()}"

    @property
    def title(self) -> str:
        return self.name or self.workflow_code or str(_("Use of models"))

    @property
    def shown_message(self) -> str:
        """The message in the reader's language, unless the workflow's author wrote it."""
        run = self.execution if self.kind == self.Kind.RUN_FAILED else None
        return self.message if run and run.error_code == FAILED_ON_PURPOSE else translated(self.message)


class StrandedGate(TenantOwned):
    """A record that a person was told of a gate that nobody can answer. It outlasts a dismissal."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    wait = models.ForeignKey(Wait, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"#{self.pk}"


class Answer(TenantOwned):
    """An index of the waits that a person has answered. The answers themselves are in the journal."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    wait = models.OneToOneField(Wait, models.CASCADE, primary_key=True, related_name="+")
    create_time = models.DateTimeField()

    def __str__(self) -> str:
        return f"#{self.pk}"


class Letter(TenantOwned):
    """A wait, a task or a notice that a person has yet to be told of by mail."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    wait = models.ForeignKey(Wait, models.CASCADE, null=True, related_name="+")
    task = models.ForeignKey(Task, models.CASCADE, null=True, related_name="+")
    notice = models.ForeignKey(Notice, models.CASCADE, null=True, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    create_time = models.DateTimeField()

    def __str__(self) -> str:
        return f"#{self.pk}"


class Recipient(TenantOwned):
    """A person's mail pacing: when they may next be mailed."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="+")
    # Held off by a worker that is sending, by a back-off, or by the pace.
    free_at = models.DateTimeField()
    # When the mails so far would all have gone, had they been sent evenly.
    paced_until = models.DateTimeField()

    def __str__(self) -> str:
        return f"#{self.pk}"
