"""The base of the nodes that ask for approval, and the reading of an approver's feedback."""

from abc import abstractmethod
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.hints import Hint
from workflows.dsl import paths
from workflows.dsl.fields import Output, Templated
from workflows.nodes.base import Done, StepNode
from workflows.nodes.durations import Duration

DECISION = "hitl_approved"

Decision = Annotated[Output, Hint("Save the decision as", advanced=True)]


class Gate(StepNode):
    """A node at which people decide."""

    instant = True
    is_gate = True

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
        """For each variable that holds its answer, the values that don't approve."""

    def edits(self) -> list[str]:
        """The variables that the answer may change."""
        return []

    def outlined(self) -> dict[str, Any]:
        """What the manifest says of it."""
        return {"onReject": self.on_reject, "timeout": self.timeout}

    def decided(self, approved: bool, writes: dict[str, Any]) -> Done:
        return Done({**writes, self.approve_var: approved}, stop=self.on_reject == "stop" and not approved)


def read_feedback(terms: dict[str, Any], feedback: dict[str, Any]) -> dict[str, Any]:
    """A person's feedback as the gate's answer. What it cannot take whole, it refuses."""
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
