"""What gates have shown as the "before" of later writes, so that no write replaces something else unseen."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from workflows.dsl.document import NodeSpec
from workflows.dsl.graph import Node
from workflows.dsl.nodetypes import NodeType
from workflows.interpreter.entries import Detail

STALE = "PLAN_CHANGED"
SUFFIX = "#ask"


class AskingAgain(NodeType):
    """A gate that is asked once more, just before the write whose "before" has changed."""

    type_name = "ask_again"
    gate: Any
    state: Any
    """The state where the gate stands."""


@dataclass(slots=True, eq=False)
class Shown:
    subject: str
    before: dict[str, Any]
    spec: NodeSpec
    asking: AskingAgain

    def differences(self, change: dict[str, Any]) -> list[str]:
        """The fields that the write has found to be otherwise."""
        found = (change["before"] or {}) if change["subject"] == self.subject else {}
        return [key for key, value in self.before.items() if found.get(key, value) != value]

    def question(self, write: Node) -> Node:
        return Node(self.spec.model_copy(update={"compensation": None}), self.asking, next=write)


class Showings:
    def __init__(self) -> None:
        self._by_path: dict[str, Shown] = {}
        self._by_subject: defaultdict[str, dict[str, Shown]] = defaultdict(dict)

    def of(self, path: str) -> Shown | None:
        return self._by_path.get(path)

    def show(self, gate: Node, state: Any, detail: Detail) -> None:
        """The last gate to show a write is the one that counts."""
        asking = gate.config
        if not isinstance(asking, AskingAgain):
            asking = AskingAgain.model_construct(gate=gate.config, state=state)
        for path, (subject, before) in detail.get("shown", {}).items():
            self._forget(path)
            self._by_path[path] = self._by_subject[subject][path] = Shown(
                subject, dict(before), gate.spec, asking
            )

    def written(self, path: str, change: dict[str, Any]) -> None:
        """The run's own write is nobody else's change."""
        self._forget(path)
        for shown in self._by_subject.get(change["subject"], {}).values():
            shown.before |= {
                key: value for key, value in (change["after"] or {}).items() if key in shown.before
            }

    def _forget(self, path: str) -> None:
        if shown := self._by_path.pop(path, None):
            del self._by_subject[shown.subject][path]
