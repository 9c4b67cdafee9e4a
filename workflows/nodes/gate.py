"""The base of the nodes that ask for approval, and the reading of an approver's feedback."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.hints import Hint
from workflows.dsl import paths
from workflows.dsl.fields import Output, Templated
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.outlining import AsGate
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.entries import WaitKind
from workflows.nodes.base import Context, Done, StepNode, Suspend
from workflows.nodes.durations import Duration

DECISION = "hitl_approved"

Decision = Annotated[Output, Hint("Save the decision as", advanced=True)]


class Gate(StepNode):
    """A node at which people decide."""

    instant = True
    is_gate = True
    wait_kind: ClassVar[WaitKind] = WaitKind.CONFIRM

    approve_var: Decision
    on_reject: Annotated[
        Literal["continue", "stop"],
        Hint(
            "If rejected",
            "Stop ends the run or, inside a block, that item or branch.",
            labels={"continue": "Go on anyway", "stop": "Stop"},
        ),
    ] = "continue"
    """`stop` ends the nearest item or branch; with none, it ends the run as REJECTED."""
    timeout: Annotated[Duration | None, Templated(), Hint("Time to answer")] = None
    """After this long, it counts as rejected."""

    @property
    def shows_manifest(self) -> bool:
        return True

    @abstractmethod
    def refusals(self, node_id: str) -> dict[str, tuple[Any, ...]]:
        """Return, for each variable that holds its answer, the values that don't approve."""

    def editable_paths(self) -> list[str]:
        """Return the paths whose values the answer may change."""
        return []

    def shown(self) -> dict[str, Any]:
        """Return the template of its entry among the manifest's approvals."""
        return {"onReject": self.on_reject, "timeout": self.timeout, "kind": self.wait_kind.value}

    def outlined_as(self, node_id: str) -> AsGate:
        return AsGate(
            sinks=self.sinks,
            shown=self.shown(),
            refusals=self.refusals(node_id),
            stops=self.on_reject == "stop",
            editable=self.editable_paths(),
        )

    def ask_again(self, context: Context, again: Reapproval) -> Done | Suspend:
        """Put the question once more, on a retry, with the variables as they were when it was approved."""
        context.state = again.approval.state
        return self.run(context)

    def mocked_answer(self, terms: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        """Convert the answer that a trial was given for it to the form that `resume` takes."""
        return read_feedback(terms, given)

    def decided(self, approved: bool, writes: dict[str, Any]) -> Done:
        """Return the outcome of a decision, with these further outputs."""
        return Done({**writes, self.approve_var: approved}, stop=self.on_reject == "stop" and not approved)


def gate_types() -> dict[str, type[Gate]]:
    """Return the registered types of gate, by name."""
    return {name: kind for name, kind in NODE_TYPES.items() if issubclass(kind, Gate)}


def read_feedback(terms: dict[str, Any], feedback: dict[str, Any]) -> dict[str, Any]:
    """Convert a person's feedback to the gate's answer. Raise if any part of it cannot be taken."""
    decision_keys = {terms["approveVar"], DECISION}
    decisions = [value for key, value in feedback.items() if key in decision_keys]
    if not decisions or not all(isinstance(value, bool) and value == decisions[0] for value in decisions):
        raise invalid_feedback(
            _("feedback must hold one decision, as true or false under %(key)s.")
            % {"key": terms["approveVar"]}
        )
    editable = {paths.parse(text): value for text, value in terms["editable"].items()}
    edits = [_edit(editable, key, value) for key, value in feedback.items() if key not in decision_keys]
    return {"approved": decisions[0], "edits": [edit for edit in edits if edit["before"] != edit["after"]]}


def _edit(editable: dict[paths.Path, Any], key: str, after: Any) -> dict[str, Any]:
    try:
        before = editable[paths.parse(key)]
    except (ValueError, KeyError):
        raise invalid_feedback(
            _("%(key)s cannot be changed at this gate. What can: %(paths)s.")
            % {"key": key[:100], "paths": listing(paths.show(path).removeprefix("$.") for path in editable)}
        ) from None
    if before is not None and paths.json_type(after) != paths.json_type(before):
        raise invalid_feedback(
            _("%(key)s must stay of type %(type)s, and the feedback has %(value)s.")
            % {"key": key, "type": paths.json_type(before), "value": paths.describe(after)}
        )
    return {"path": key, "before": before, "after": after}


def invalid_feedback(message: str) -> PlatformError:
    return PlatformError("WORKFLOW_FEEDBACK_INVALID", message)
