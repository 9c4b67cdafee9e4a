"""What gates have shown as the "before" of later writes, so that no write replaces something else unseen."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from typing import Any

from workflows.dsl.graph import Node
from workflows.dsl.nodetypes import NodeType
from workflows.dsl.paths import State
from workflows.interpreter.entries import Overwrites

STALE = "PLAN_CHANGED"
SUFFIX = "#ask"

OwnWrites = dict[str, dict[str, tuple[int, Any]]]
"""By subject and field, the run's own last write: when that was, and the value."""


class AskingAgain(NodeType):
    """A gate that is asked once more, just before the write whose "before" has changed."""

    type_name = "ask_again"
    name: str
    """The last part of its path."""
    gate: Any
    state: Any
    """What the gate reads, as it was when it approved."""


@dataclass(frozen=True, slots=True)
class Shown:
    """What one gate showed of one write."""

    gate: Node
    state: State
    asked_at: int
    approved_at: int
    own: OwnWrites
    aim: str
    subject: str
    before: dict[str, Any] | None
    """None if nothing was there."""

    def differences(self, change: dict[str, Any]) -> list[str]:
        """The fields that the write has found to be neither as shown nor as the run itself has made them."""
        if (found := change["before"]) is None:
            return [] if self._own(self.subject) else list(self.before or ())
        own = self._own(change["subject"])
        others = [key for key, value in found.items() if key not in own or own[key] != value]
        return [
            key for key in others if self.before is None or self.before.get(key, found[key]) != found[key]
        ]

    def _own(self, subject: str) -> dict[str, Any]:
        return {
            key: value for key, (when, value) in self.own.get(subject, {}).items() if when > self.asked_at
        }


class Showings:
    def __init__(self) -> None:
        self._clock = count()
        self._open: dict[str, tuple[int, Overwrites]] = {}
        self._by_path: defaultdict[str, dict[int, Shown]] = defaultdict(dict)
        self._own: OwnWrites = defaultdict(dict)

    def ask(self, path: str, shown: Overwrites) -> None:
        self._open[path] = next(self._clock), shown

    def answer(self, path: str, gate: Node, state: State, answer: dict[str, Any]) -> None:
        """Only an approval confirms anything. Of a gate that has approved more than once, the last counts."""
        asked_at, shown = self._open.pop(path, (0, {}))
        if not (shown and answer.get("approved")):
            return
        if isinstance(again := gate.config, AskingAgain):
            gate, state = Node(gate.spec, again.gate), again.state
        # The run goes on, and must not change who is asked again, or what.
        names = {str(read.path[0]) for read in gate.config.reads()}
        state = {name: state[name] for name in names if name in state}
        approval = partial(Shown, gate, state, asked_at, next(self._clock), self._own)
        for write, (aim, found) in shown.items():
            self._by_path[write][id(gate.config)] = approval(aim, **found)

    def of(self, path: str) -> list[Shown]:
        """For the step at this path, oldest first. A gate may have shown it as `[*]`, for any item."""
        if not self._by_path:
            return []
        spellings = product(*({part, re.sub(r"\[\d+]", "[*]", part)} for part in path.split("/")))
        found = (shown for parts in spellings for shown in self._by_path.get("/".join(parts), {}).values())
        latest = {
            id(shown.gate.config): shown for shown in sorted(found, key=lambda shown: shown.approved_at)
        }
        return list(latest.values())

    def written(self, path: str, change: dict[str, Any]) -> None:
        self._by_path.pop(path, None)
        if change["subject"] and (self._open or self._by_path):
            after = change["after"] or dict.fromkeys(change["before"] or ())
            self._own[change["subject"]] |= {key: (next(self._clock), value) for key, value in after.items()}


def questions(showings: Sequence[Shown], write: Node) -> Node:
    """Each of these gates again, and then the write."""
    node = write
    for shown in reversed(showings):
        asking = AskingAgain.model_construct(
            name=write.id + SUFFIX, gate=shown.gate.config, state=shown.state
        )
        node = Node(shown.gate.spec.model_copy(update={"compensation": None}), asking, next=node)
    return node
