"""Tracks the approvals in a run's journal: which later steps each gate approved, and on what terms.

This is the pure half of `workflows/engine/reapproval.py`, which describes the mechanism.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import Any, NamedTuple

from workflows.dsl import paths
from workflows.dsl.fields import Read
from workflows.dsl.graph import Node
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.paths import State
from workflows.interpreter.entries import EntryDetail, Frozen, Overwrites

PLAN_CHANGED = "PLAN_CHANGED"
SUFFIX = "#ask"
EVERY_STEP = "*"

OwnWrites = dict[str, dict[str, tuple[int, Any]]]
"""The run's own last write to each subject's fields: its number in the run, and the value."""


@dataclass(frozen=True, slots=True, eq=False)
class Approval:
    """An approval that was given at one gate."""

    gate: Node
    path: str
    """The gate's path. A reapproval keeps it."""
    state: State
    """The variables that the gate reads, as they were, so that the run cannot change who is asked again."""
    user_id: int | None
    asked_at: int
    approved_at: int
    knew_of_change: bool
    """True if the gate was asked again because a binding had changed, and said so."""
    digests: dict[str, str]
    """The bindings' digests by name: as the gate froze them, or as the steps that it approved left them."""


@dataclass(frozen=True, slots=True)
class ShownRow:
    """The record that a gate showed one write to replace."""

    approval: Approval
    own: OwnWrites
    selector: str
    subject: str
    before: dict[str, Any] | None
    """The record's values, or None if there was no record."""

    def differences(self, change: dict[str, Any]) -> list[str]:
        """Return the fields that the write found neither as shown nor as the run itself has made them."""
        if (found := change["before"]) is None:
            return [] if self._own(self.subject) else list(self.before or ())
        own = self._own(change["subject"])
        others = [key for key, value in found.items() if key not in own or own[key] != value]
        return [
            key for key in others if self.before is None or self.before.get(key, found[key]) != found[key]
        ]

    def _own(self, subject: str) -> dict[str, Any]:
        writes = self.own.get(subject, {})
        return {key: value for key, (when, value) in writes.items() if when > self.approval.asked_at}


class Terms(NamedTuple):
    """The approvals and rows that one step must match: each gate's latest, the oldest gate first."""

    approvals: Sequence[Approval] = ()
    rows: Sequence[ShownRow] = ()


NO_TERMS = Terms()


class Question(NodeType):
    """A step that no definition lists, with which a retry asks people once more."""

    name: str
    """The last part of its path."""
    failure: Any = None
    """The Failure of the later step that needs another value, if that is why it is asked."""

    def node(self, first: Node, then: Node) -> Node:
        """Return a node that asks this in the name of the node that asked first, and leads to `then`."""
        return Node(first.spec.model_copy(update={"compensation": None}), self, next=then)


class Reapproval(Question):
    """A gate that a retry asks once more."""

    type_name = "ask_again"
    approval: Any
    editable: Sequence[str] = ()
    binding_changed: str = ""
    """A sentence on how a binding has changed. One answer then stands for a loop's later items too."""
    otherwise: Any = None
    """The node that follows a refusal, where this one stands before an undo."""

    def reads(self) -> Iterator[Read]:
        for index, text in enumerate(self.editable):
            yield Read(("editable", index), paths.parse(text), optional=True)


class Approvals:
    def __init__(self) -> None:
        self.rebound: dict[str, str] = {}
        """The digests of the bindings that the run's own writes have changed since it pinned them."""
        self._clock = count()
        self._open: dict[str, tuple[int, Frozen, Overwrites]] = {}
        # By a step's path, and then by gate.
        self._approvals: defaultdict[str, dict[int, Approval]] = defaultdict(dict)
        self._rows: defaultdict[str, dict[int, ShownRow]] = defaultdict(dict)
        self._own: OwnWrites = defaultdict(dict)
        self._shows_rows = False

    def ask(self, path: str, detail: EntryDetail) -> None:
        """Note a gate that has opened. One that doesn't say which steps it approves approves them all."""
        frozen = detail.get("frozen") or Frozen(steps=[EVERY_STEP], bindings={})
        self._open[path] = next(self._clock), frozen, detail.get("shown", {})
        self._shows_rows |= "shown" in detail

    def answer(self, path: str, gate: Node, state: State, answer: dict[str, Any]) -> Approval | None:
        """Note the answer to a wait, and return it if it is a gate's approval."""
        opened = self._open.pop(path, None)
        if not (opened and answer.get("approved")):
            return None
        asked_at, frozen, shown = opened
        knew_of_change = isinstance(gate.config, Reapproval) and bool(gate.config.binding_changed)
        if isinstance(gate.config, Reapproval):
            first: Approval = gate.config.approval
            edited = {str(read.path[0]) for read in gate.config_reads} if answer.get("edits") else ()
            gate, path = first.gate, first.path
            state = {**first.state, **{name: state[name] for name in edited if name in state}}
        names = {str(read.path[0]) for read in gate.config_reads}
        approval = Approval(
            gate,
            path,
            {name: state[name] for name in names if name in state},
            answer.get("userId"),
            asked_at,
            next(self._clock),
            knew_of_change,
            dict(frozen["bindings"]),
        )
        for step in frozen["steps"]:
            self._approvals[step][id(gate)] = approval
        for step, (selector, found) in shown.items():
            self._rows[step][id(gate)] = ShownRow(approval, self._own, selector, **found)
        return approval

    def terms(self, path: str) -> Terms:
        if not (self._approvals or self._rows):
            return NO_TERMS
        keys = [*_patterns_of(path), EVERY_STEP]
        approvals = (each for key in keys for each in self._approvals.get(key, {}).values())
        rows = {row.approval: row for key in keys for row in self._rows.get(key, {}).values()}
        return Terms(_latest(approvals), [rows[each] for each in _latest(rows)])

    def repin(self, former: dict[str, str]) -> None:
        """Note new pins. A gate that could not say what it approves has approved the former ones."""
        for approval in self._approvals.get(EVERY_STEP, {}).values():
            approval.digests.update({**former, **self.rebound, **approval.digests})
        self.rebound.clear()

    def succeeded(self, path: str, terms: Terms, detail: EntryDetail) -> None:
        """Note a step's write. What it changes was approved with it, and so is no reason to ask again."""
        self._approvals.pop(path, None)
        self._rows.pop(path, None)
        if rebound := detail.get("rebound"):
            for digests in self.rebound, *(approval.digests for approval in terms.approvals):
                digests.update(rebound)
        change = detail["change"]
        if change["subject"] and self._shows_rows:
            after = change["after"] or dict.fromkeys(change["before"] or ())
            self._own[change["subject"]] |= {key: (next(self._clock), value) for key, value in after.items()}


def _patterns_of(path: str) -> Iterator[str]:
    """Yield the path with and without `[*]` for each item in it, as a gate may have named either."""
    forms = ({part, re.sub(r"\[\d+]", "[*]", part)} for part in path.split("/"))
    return map("/".join, product(*forms))


def _latest(approvals: Iterable[Approval]) -> list[Approval]:
    in_order = sorted(approvals, key=lambda each: each.approved_at)
    return list({id(each.gate): each for each in in_order}.values())


def reapprovals(approvals: Sequence[Approval], then: Node, name: str, **settings: Any) -> Node:
    """Return the first of a chain of nodes that ask each of these gates again, and lead to `then`."""
    for approval in reversed(approvals):
        config = Reapproval.model_construct(name=name + SUFFIX, approval=approval, **settings)
        then = config.node(approval.gate, then)
    return then
