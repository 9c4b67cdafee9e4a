"""The tables behind `settings.concurrency` and a schedule's `overlap`. See `engine.concurrency`."""

from django.db import models

from agent_platform.tenancy.scoping import TenantOwned
from workflows.models.executions import Execution


class Ticket(TenantOwned):
    """An unfinished run's place under a concurrency key, or in the queue for one."""

    class State(models.TextChoices):
        FOLLOWING = "FOLLOWING", "It waits for its schedule's earlier runs, and has not asked for a place."
        ARRIVED = "ARRIVED", "It has asked for a place, and no review has answered."
        WAITING = "WAITING", "It found no place."
        ADMITTED = "ADMITTED", "It has a place."
        LEFT = "LEFT", "Its run has ended, and no review has passed the place on."

    # No constraint: a ticket outlives a run that is deleted, until its place has been passed on.
    execution = models.ForeignKey(
        Execution, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    state = models.CharField(max_length=12, choices=State)
    # The hash of the tenant, the workflow's code and the key's value. Empty for a run without a limit.
    key = models.CharField(max_length=64)
    workflow_code = models.CharField(max_length=63)
    # The version whose disabling keeps the run in the queue. 0 for an undo, which is never held up.
    version = models.PositiveIntegerField(default=0)
    # The template and the limit of the run's own version.
    template = models.TextField(blank=True)
    limit = models.PositiveIntegerField(default=0)
    # If its first review finds no place, the run is skipped.
    skips = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["state", "tenant", "key", "execution"], name="workflows_ticket_queue"),
            models.Index(fields=["execution", "tenant"], name="workflows_ticket_run"),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class KeyLock(models.Model):
    """A row that the reviews of one concurrency key take turns to lock. It holds nothing of a tenant's."""

    key = models.CharField(max_length=64, primary_key=True)
    used_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
