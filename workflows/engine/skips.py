"""Records on a definition that a start was skipped, and decides whether its owners are told."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F

from agent_platform import clock, surrogates
from agent_platform.errors import PlatformError
from workflows import signals
from workflows.models import Definition

logger = logging.getLogger(__name__)

# The owners hear of a routine skip only if there was none for this long.
QUIET = timedelta(days=1)


class Skipped(PlatformError):
    """Raised for a start that the workflow itself asks to skip, because other runs are under way."""

    def __init__(self, message: str) -> None:
        super().__init__("WORKFLOW_RUN_SKIPPED", message, status=409)


def record(definition: Definition, reason: str, *, routine: bool = False, tell: bool = True) -> None:
    """Record a skip once the caller's transaction has committed, and have the owners told."""

    # After the commit: within it, writers of a form's rows would queue or deadlock on the definition's row.
    @transaction.atomic
    def store() -> None:
        now, row = clock.now(), Definition.rows.of(definition.tenant_id).filter(pk=definition.pk)
        is_news = tell and not (routine and row.filter(trigger_skip_time__gt=now - QUIET).exists())
        count = F("trigger_skip_count") + 1
        if (
            row.update(trigger_skip_time=now, trigger_skip_reason=reason, trigger_skip_count=count)
            and is_news
        ):
            signals.trigger_skipped.send(Definition, definition=definition, reason=reason)
        logger.info("A start of %s was skipped.", definition)

    reason = surrogates.escape(reason)
    transaction.on_commit(store, robust=True)
