"""Serializers for conversations and messages. A message's draft and run are read anew each time."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, Self

from django.db.models import Q, QuerySet
from django.urls import reverse
from pydantic import Field

from agent_platform import clock
from agent_platform.api.schemas import Reply
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated, moderate
from agent_platform.stored_text import translated
from agent_platform.tenancy.identity import Identity
from planner import drafts
from planner.assistant import run_messages
from planner.assistant.models import Message
from planner.drafts import Draft
from tools.records.forms.details import FormPublishDetail
from tools.records.models import Form
from tools.registry import TOOLS
from workflows.engine.leftover_changes import LeftoverChanges, leftovers_of
from workflows.executions import operations as executions
from workflows.executions import stop_reasons, visibility
from workflows.executions.visibility import Viewer, error_in_words
from workflows.executions.wait_views import WaitView, views_of
from workflows.inbox.items import answer_to
from workflows.interpreter.entries import ENDED, Status
from workflows.models import Execution, Step, Wait


class ConversationView(Reply):
    id: int
    title: str
    pinned: bool
    agent_def_id: int | None = Field(validation_alias="agent_id")
    """Null once the agent has been deleted."""
    create_time: datetime
    update_time: datetime
    """The time of its last message."""


class CitationView(Reply):
    number: int
    """The number by which the reply cites it, as in [1]."""
    document_id: int
    title: Moderated
    heading: Moderated
    source: Moderated
    url: str | None
    text: Moderated
    score: float


class Confirmation(WaitView):
    state: Literal["OPEN", "APPROVED", "REJECTED", "CLOSED"] = "OPEN"
    """CLOSED means that it ended without a yes or a no, as after a timeout."""
    answered_by: str | None = None
    comment: str = ""
    can_answer: bool = False
    """It is an open `confirm` wait, and this member may answer it with `resume-workflow-stream`."""


class FormLink(Reply):
    name: Moderated
    url: str


class RunCard(Reply):
    id: int
    workflow_code: str
    status: Status
    ended: bool
    queued: bool
    cancelled: bool
    undoing: bool
    partly_undone: bool
    timed_out: bool
    stop: stop_reasons.StopReason | None
    """Who cancelled or rejected it, and why. Only a run's last message has it."""
    remains: LeftoverChanges | None
    """The changes that are still in place, if it did not succeed. Only a run's last message has them."""
    waits: list[Confirmation]
    """The waits that this message asked about. A run's last message also has any opened since."""
    forms: list[FormLink]
    """The forms that the run has published, and that still exist."""


class MessageView(Reply):
    id: int
    conversation_id: int
    role: Literal["USER", "ASSISTANT"]
    status: Literal["RUNNING", "SUCCESS", "FAILURE", "CANCELLED"]
    route: Literal["WORKFLOW", "PLANNER", "TOOLS", "CHAT"] | None
    content: str
    reasoning: str
    references: list[CitationView]
    suggestions: list[str]
    suggesting: bool = False
    """The reply is whole, and its suggestions are still to come."""
    warnings: list[str]
    error_code: str | None
    error_msg: str | None
    def_id: int | None
    draft: Draft | None = None
    execution_id: int | None
    execution: RunCard | None = None
    create_time: datetime

    @classmethod
    def of(cls, identity: Identity, message: Message) -> Self:
        blanks = {name: getattr(message, name) or None for name in ("route", "error_code", "error_msg")}
        view = cls.model_validate(vars(message) | blanks | {"def_id": message.definition_id})
        # A worker words a run's end in the server's language.
        view.error_msg = view.error_msg and error_in_words(view.error_code, view.error_msg)
        if message.status == Message.Status.SUCCESS and message.lease_until:
            view.suggesting = message.lease_until > clock.now()
        try:
            if message.definition_id:
                view.draft = drafts.describe(identity, message.definition_id)
            if message.execution_id:
                execution = visibility.get(identity, message.execution_id)
                view.execution = _run_card(identity, message, execution)
                if not run_messages.may_hold_output(execution):
                    view.content = translated(view.content)
        except PlatformError as error:  # It has been deleted, or is no longer this member's to see.
            view.warnings.append(error.message)
        return view


def _run_card(identity: Identity, message: Message, execution: Execution) -> RunCard:
    viewer = Viewer(identity, execution)
    listed = Q(pk__in=message.wait_ids)
    later = run_messages.messages_of(execution).filter(
        conversation=message.conversation_id, pk__gt=message.pk
    )
    if is_last := not later.exists():
        listed |= Q(pk__in=run_messages.open_questions(execution))
    waits = viewer.waits.filter(listed)
    answerable = executions.todo(identity).filter(execution=execution, kind="confirm")
    return RunCard(
        id=execution.pk,
        workflow_code=execution.workflow_code,
        status=Status(execution.status),
        ended=execution.status in ENDED,
        cancelled=execution.cancelled,
        undoing=execution.undoing,
        queued=execution.queued,
        partly_undone=execution.partly_undone,
        timed_out=execution.timed_out,
        stop=stop_reasons.of_run(viewer) if is_last else None,
        remains=leftovers_of(execution) if is_last and not viewer.restricted else None,
        forms=[] if viewer.restricted else _published_forms(execution),
        waits=list(_confirmations(execution, waits, set(answerable.values_list("pk", flat=True)))),
    )


def _published_forms(execution: Execution) -> list[FormLink]:
    publishers = [tool.name for tool in TOOLS.values() if tool.detail is FormPublishDetail]
    steps = Step.of(execution).filter(wrote=True, tool_id__in=publishers)
    codes = {detail["change"]["target"] for detail in steps.values_list("detail", flat=True) if detail}
    forms = Form.rows.of(execution.tenant_id).filter(code__in=codes).exclude(published_name="").order_by("pk")
    return [
        FormLink(name=form.published_name, url=reverse("records:rows", args=[form.code])) for form in forms
    ]


def _confirmations(
    execution: Execution, waits: QuerySet[Wait], answerable: set[int]
) -> Iterable[Confirmation]:
    closed = waits.exclude(closed_seq=None).only("tenant", "execution", "closed_seq").in_bulk()
    for shared in views_of(execution, waits):
        # Not validated, which would moderate it again.
        view = Confirmation.model_construct(**{name: getattr(shared, name) for name in WaitView.model_fields})
        view.can_answer = view.id in answerable
        if wait := closed.get(view.id):
            answer = answer_to(wait)
            view.answered_by, comment = stop_reasons.rejection_in(answer)
            view.state, view.comment = "CLOSED", moderate(comment)
            if "approved" in answer:
                view.state = "APPROVED" if answer["approved"] else "REJECTED"
        yield view
