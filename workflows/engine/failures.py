"""Tells which endings of a run are failures to report."""

from workflows.interpreter.entries import RETRIABLE, EntryKind, Status
from workflows.models import Execution, Step


def is_new_failure(execution: Execution) -> bool:
    """Return whether a run that has just ended has failed, in a way that no earlier ending showed."""
    if execution.status != Status.COMPENSATED or execution.cancelled:
        return execution.status in RETRIABLE
    # An undo that succeeds on a retry mends trouble that has been reported.
    marks = Step.of(execution).filter(kind__in=[EntryKind.COMPENSATE.value, EntryKind.RETRY.value])
    return marks.order_by("seq").values_list("kind", flat=True).last() != EntryKind.RETRY
