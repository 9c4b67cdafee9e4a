"""Lists the changes that a run has left in place, although it did not succeed."""

import re
from collections import defaultdict
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.api.schemas import Reply
from agent_platform.guards.moderation import Moderated
from agent_platform.i18n import joined
from tools.changes import Phrase
from workflows.interpreter import undo
from workflows.interpreter.entries import ENDED, EntryKind, Status, StepStatus
from workflows.models import Execution, Step

MAX_NODES = 50
MAX_SUMMARIES = 5


class LeftoverChange(Reply):
    """The changes that one node has left, for all its items together."""

    path: str
    """The path of the first of those steps."""
    count: int
    undo_failed: bool
    text: Moderated
    """The node's name, its first five changes in words, and why they were not undone."""


class LeftoverChanges(Reply):
    headline: str
    total: int
    nodes: list[LeftoverChange]
    """The first 50 nodes. The receipt has every change."""
    unlisted: int
    """How many changes the other nodes have left."""


class LeftoverWrite(NamedTuple):
    seq: int
    path: str
    undo_failed: bool


def undo_statuses(execution: Execution) -> dict[str, str]:
    """Return the latest status of each undo, by the path of the step that it undoes."""
    steps = Step.of(execution).filter(kind=EntryKind.STEP.value, path__endswith=undo.SUFFIX).order_by("seq")
    return {path.removesuffix(undo.SUFFIX): status for path, status in steps.values_list("path", "status")}


def is_undone(path: str, statuses: dict[str, str]) -> bool:
    return statuses.get(undo.responsible(path, statuses) or "") == StepStatus.SUCCESS


def unreversed_writes(execution: Execution) -> list[LeftoverWrite]:
    """Return the writes that no undo has reversed, and any other step whose undo failed, oldest first."""
    statuses = undo_statuses(execution) if execution.undoing else {}
    failed = {path for path, status in statuses.items() if status == StepStatus.FAILURE}
    successes = Step.of(execution).filter(kind=EntryKind.STEP.value, status=StepStatus.SUCCESS.value)
    writes = successes.filter(wrote=True).exclude(path__endswith=undo.SUFFIX).values_list("seq", "path")
    found = [
        LeftoverWrite(seq, path, undo.responsible(path, statuses) in failed)
        for seq, path in writes
        if not is_undone(path, statuses)
    ]
    # A step that is no write may have an undo too, as a GET that reserves something has.
    if others := failed - {undo.responsible(each.path, statuses) for each in found}:
        seqs = dict(successes.order_by("seq").values_list("path", "seq"))
        found += [LeftoverWrite(seqs[path], path, True) for path in others]
    return sorted(found)


def leftovers_of(execution: Execution) -> LeftoverChanges | None:
    """Return a summary of the run's leftover changes, or None if it is going, succeeded or left none."""
    if execution.status not in ENDED - {Status.SUCCEEDED} or not (left := unreversed_writes(execution)):
        return None
    by_node: defaultdict[tuple[str, bool], list[LeftoverWrite]] = defaultdict(list)
    for each in left:
        by_node[re.sub(r"\[[0-9]+\]", "", each.path), each.undo_failed].append(each)
    groups = list(by_node.values())[:MAX_NODES]
    shown = Step.of(execution).filter(
        seq__in=[each.seq for group in groups for each in group[:MAX_SUMMARIES]]
    )
    steps = {step.seq: step for step in shown.only("seq", "node_name", "detail")}
    headline = ngettext(
        "%(count)d change is still in place", "%(count)d changes are still in place", len(left)
    )
    return LeftoverChanges(
        headline=headline % {"count": len(left)},
        total=len(left),
        nodes=[_describe_group(execution, group, steps) for group in groups],
        unlisted=len(left) - sum(map(len, groups)),
    )


def _describe_group(
    execution: Execution, group: list[LeftoverWrite], steps: dict[int, Step]
) -> LeftoverChange:
    first, listed = group[0], [steps[each.seq] for each in group[:MAX_SUMMARIES]]
    changes = [step.detail["change"] for step in listed if "change" in step.detail]
    summaries = list(dict.fromkeys(str(Phrase(*change["summary"])) for change in changes))
    if len(summaries) > 1 and len(group) > len(listed):
        summaries.append("…")
    name = listed[0].node_name + (f" ×{len(group)}" if len(group) > 1 else "")  # noqa: RUF001
    text = _("%(node)s: %(changes)s") % {"node": name, "changes": joined(summaries)} if summaries else name
    if first.undo_failed:
        text = _("%(change)s (its undo failed)") % {"change": text}
    elif execution.undoing and "undo" not in listed[0].detail:
        text = _("%(change)s (it has no undo)") % {"change": text}
    return LeftoverChange(path=first.path, count=len(group), undo_failed=first.undo_failed, text=text)
