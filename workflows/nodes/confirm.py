from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any

from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agent_platform.errors import PlatformError, listing
from agent_platform.hints import Hint
from tools.approvals.approvers import active_members
from workflows import signals
from workflows.dsl import paths, templates
from workflows.dsl.fields import PathText, Read, Templated, Text
from workflows.dsl.paths import MISSING, State
from workflows.interpreter.approved_values import Reapproval
from workflows.interpreter.entries import WaitKind
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, Suspend, node_type
from workflows.nodes.gate import DECISION, Decision, Gate

Member = Annotated[str, Hint(names="members", checked_by="V13")]


@node_type("hitl.confirm")
class ConfirmNode(Gate):
    """Asks a person to approve or reject. The first answer decides.

    It also writes `<id>_confirmed`: approved, rejected or timeout.
    """

    look = Look(
        "Ask for confirmation",
        "Shows a person what will change, and waits for a yes or no.",
        icon="front_hand",
        group="people",
        order=1,
        starter={"message": "", "onReject": "stop"},
    )
    also_writes = ("{id}_confirmed",)
    effect = Effect.NONE
    sinks = dict.fromkeys(("message", "editable"), SinkKind.APPROVAL_TEXT)

    message: Annotated[Text, Hint(widget="text")] = ""
    """What the person is asked."""
    assignees: Annotated[
        list[Member], Templated(), Hint("Who is asked", "With nobody chosen, whoever started the run.")
    ] = Field(default_factory=list)
    """User names. Without them, whoever started the run."""
    editable: Annotated[list[PathText], Hint("Values they may change", advanced=True)] = Field(
        default_factory=list
    )
    """Paths whose values the person may change."""
    approve_var: Decision = DECISION
    """Receives true or false."""

    @field_validator("editable")
    @classmethod
    def _do_not_overlap(cls, texts: list[str]) -> list[str]:
        for outer, inner in pairwise(sorted(map(paths.parse, texts), key=lambda path: list(map(str, path)))):
            if inner[: len(outer)] == outer:
                raise ValueError(
                    _("%(path)s is listed twice, or with a path inside it.") % {"path": paths.show(outer)}
                )
        return texts

    def refusals(self, node_id: str) -> dict[str, tuple[Any, ...]]:
        return {self.approve_var: (False,), f"{node_id}_confirmed": ("rejected", "timeout")}

    def editable_paths(self) -> list[str]:
        return self.editable

    def shown(self) -> dict[str, Any]:
        return {**super().shown(), "assignees": self.assignees}

    def reads(self) -> Iterator[Read]:
        yield from super().reads()
        for index, text in enumerate(self.editable):
            yield Read(("editable", index), paths.parse(text), optional=True)

    def input_from(self, state: State, tenant_id: int) -> Any:
        return self._question(state)

    def _question(self, state: State) -> dict[str, Any]:
        message = templates.text(self.message, state)
        editable = {text: _current(state, paths.parse(text)) for text in self.editable}
        return {"message": message, **({"editable": editable} if editable else {})}

    def run(self, context: Context) -> Suspend:
        context.input = question = self._question(context.state)
        return Suspend(
            WaitKind.CONFIRM,
            question["message"],
            self.resolve("timeout", context.state),
            self._assignees(context),
            terms={"approveVar": self.approve_var, "editable": question.get("editable", {})},
        )

    def ask_again(self, context: Context, again: Reapproval) -> Suspend:
        earlier, now = again.approval.state, context.state
        context.state = earlier
        assignees = _successors(context) or self._earlier_assignees(context, again.approval.user_id)
        # No other edit could reach the steps that have read the value already.
        gate = self.model_copy(update={"editable": again.editable, "assignees": []})
        edited = (str(paths.parse(text)[0]) for text in again.editable)
        context.state = {**earlier, **{name: now[name] for name in edited if name in now}}
        return replace(gate.run(context), assignees=assignees)

    def _earlier_assignees(self, context: Context, approver_id: int | None) -> tuple[int, ...]:
        """Return those whom it names, and whoever approved it, to whom it may have been reassigned."""
        identity = context.run.gateway.identity()
        members = active_members(identity.tenant_id, self.resolve("assignees", context.state))
        named = [user.pk for user in members] if self.assignees else [identity.user_id]
        return tuple(dict.fromkeys(filter(None, [*named, approver_id])))

    def _assignees(self, context: Context) -> tuple[int, ...]:
        if user_ids := _successors(context):
            return user_ids
        identity = context.run.gateway.identity()
        if not self.assignees:
            return (identity.user_id,)
        names = self.resolve("assignees", context.state)
        found = active_members(identity.tenant_id, names)
        if not found:
            raise PlatformError(
                "WORKFLOW_ASSIGNEE_UNKNOWN",
                _("Nobody could answer, as none of these is an active member: %(names)s.")
                % {"names": listing(names)},
            )
        if absent := set(names) - {user.username for user in found}:
            context.warnings.append(
                _("Not asked, as not an active member: %(names)s.") % {"names": listing(absent)}
            )
        return tuple(user.pk for user in found)

    def resume(self, context: Context, answer: dict[str, Any]) -> Done:
        writes: dict[str, Any] = {}
        for edit in answer.get("edits", []):
            path = paths.parse(edit["path"])
            root = str(path[0])
            writes[root] = paths.replaced(writes.get(root, context.state.get(root)), path[1:], edit["after"])
        approved = answer.get("approved", False)
        verdict = "approved" if approved else "timeout" if answer.get("timeout") else "rejected"
        return self.decided(approved, {**writes, f"{context.node_id}_confirmed": verdict})


def _successors(context: Context) -> tuple[int, ...]:
    """Return the ids of those to whom this step was reassigned, if a retry is opening it again."""
    tenant_id, execution_id = context.run.gateway.identity().tenant_id, context.run.purpose.execution_id
    replies = signals.gate_asking.send(
        None, tenant_id=tenant_id, execution_id=execution_id, path=context.path
    )
    return next((tuple(map(int, user_ids)) for _receiver, user_ids in replies if user_ids), ())


def _current(state: State, path: paths.Path) -> Any:
    """Return an editable value. It may be unset, so long as there is an object to put it in."""
    if isinstance(path[-1], str) and (len(path) == 1 or isinstance(paths.find(state, path[:-1]), dict)):
        return None if (value := paths.find(state, path)) is MISSING else value
    return paths.read(state, path)
