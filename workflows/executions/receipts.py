"""The writes that an execution has really made, in the manifest's form."""

from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.api.schemas import Page, PageQuery, Reply
from manifest import entries
from manifest.outline import Certainty
from manifest.schemas import ChangeEntry
from workflows.engine import leftover_changes
from workflows.interpreter import approved_values, undo
from workflows.interpreter.entries import Status, WaitKind
from workflows.models import Execution, Step


class ReceiptEntry(ChangeEntry):
    time: datetime
    undone: bool
    """Its undo has succeeded, or that of a block around it."""


class Receipt(Reply):
    execution_id: int
    status: Status
    headline: str
    changes: list[ReceiptEntry]
    """A page, oldest first. A value over 8 kB is `{"$cut": true, "bytes", "preview", "sha256"}`."""
    total: int
    in_doubt: list[str]
    """The paths of writes that may or may not have happened."""


def receipt(execution: Execution, query: PageQuery) -> Receipt:
    writes = Step.of(execution).filter(wrote=True).defer("input", "writes").order_by("seq")
    page = Page[Any].of(writes, query)
    made = writes.exclude(path__endswith=undo.SUFFIX).values_list("path", flat=True)
    statuses = leftover_changes.undo_statuses(execution)
    undone = sum(leftover_changes.is_undone(path, statuses) for path in made) if statuses else 0
    doubts = execution.waits.filter(closed_seq=None, kind=WaitKind.IN_DOUBT.value).order_by("seq")
    # A re-approval is about a write that was made, and asks only for its result.
    doubts = doubts.exclude(path__endswith=approved_values.SUFFIX)
    return Receipt(
        execution_id=execution.pk,
        status=Status(execution.status),
        headline=_headline(made.count(), undone),
        changes=[_written(step, statuses) for step in page.list],
        total=page.total,
        in_doubt=list(doubts.values_list("path", flat=True)),
    )


def _written(step: Step, undo_statuses: dict[str, str]) -> ReceiptEntry:
    is_undo = step.path.endswith(undo.SUFFIX)
    return ReceiptEntry(
        node_id=step.node_id,
        node_name=step.node_name,
        path=step.path,
        **entries.fields(step.detail["change"]),
        certainty=Certainty.ALWAYS,
        undoes=step.path.removesuffix(undo.SUFFIX) if is_undo else None,
        time=step.end_time or step.begin_time,
        undone=not is_undo and leftover_changes.is_undone(step.path, undo_statuses),
    )


def _headline(made: int, undone: int) -> str:
    counts = {"made": made, "undone": undone}
    if undone:
        return (
            ngettext(
                "Made %(made)d change, and undid %(undone)d",
                "Made %(made)d changes, and undid %(undone)d",
                made,
            )
            % counts
        )
    return (
        ngettext("Made %(made)d change", "Made %(made)d changes", made) % counts
        if made
        else _("Changed nothing")
    )
