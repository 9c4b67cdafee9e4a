from django.db import models


class Process(models.Model):
    """The last sign of life of a web server or a worker. A clean stop deletes it."""

    key = models.UUIDField(primary_key=True)
    seen_at = models.DateTimeField()
    # When it last finished a round of each `pulse.Duty`. Null if it never has.
    dispatched_at = models.DateTimeField(null=True)
    swept_at = models.DateTimeField(null=True)
    triggered_at = models.DateTimeField(null=True)
    # A worker's threads for runs.
    threads = models.PositiveIntegerField(default=0)
    busy_threads = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.key.hex
