"""The routes under `/agent/planner/`: planning a draft, reading it, publishing it and running it."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from typing import Any, Literal

from django.http import HttpRequest
from django.utils import translation
from django.utils.translation import gettext as _

from agent_platform.api import model_streams
from agent_platform.api.router import Router
from agent_platform.api.schemas import Body, Id, Query, Reply
from agent_platform.api.streams import KEEP_ALIVE, KEEP_ALIVE_SECONDS, EventStream, event
from agent_platform.errors import PlatformError
from agent_platform.tenancy.identity import Identity
from planner import adoption, drafts, planning
from planner.drafts import Draft
from planner.permissions import USE
from workflows.api.executions import WaitQuery, reply_after_wait
from workflows.definitions.operations import QUERY
from workflows.executions.serializers import ExecutionView

logger = logging.getLogger(__name__)

router = Router("planner")
statistics = Router("workflow-def")


class PlanBody(Body):
    question: str
    """What the workflow should do or, with `baseDefId`, what should change."""
    base_def_id: Id | None = None


@router.post("plan-workflow", USE)
def plan_workflow(identity: Identity, body: PlanBody) -> Draft:
    """Has a model write a draft that passes validation. Nothing is published or run."""
    return planning.plan(identity, body.question, base_def_id=body.base_def_id)


class PlanRoundEvent(planning.Round):
    type: Literal["ROUND"] = "ROUND"


class PlanDoneEvent(Draft):
    type: Literal["DONE"] = "DONE"


class PlanErrorEvent(Reply):
    type: Literal["ERROR"] = "ERROR"
    error: str
    error_msg: str
    data: Any


PlanEvent = PlanRoundEvent | PlanDoneEvent | PlanErrorEvent


@router.post("plan-workflow-stream", USE)
def plan_workflow_stream(identity: Identity, body: PlanBody) -> EventStream[PlanEvent]:
    """Streams `plan-workflow` as server-sent events: a ROUND for each round, and then DONE or ERROR."""
    planning.check(identity, body.question, body.base_def_id)
    model_streams.check_room()
    return EventStream(_planning_events(identity, body, translation.get_language()))


class DraftQuery(Query):
    def_id: Id


@router.get("workflow-draft", USE)
def workflow_draft(identity: Identity, query: DraftQuery) -> Draft:
    """Returns the draft with its current findings and manifest."""
    return drafts.describe(identity, query.def_id)


class PublishQuery(Query):
    code: str
    plan_hash: str
    """The hash of the manifest that the caller read. It picks the version."""


@router.post("publish-workflow", USE)
def publish_workflow(identity: Identity, query: PublishQuery) -> Draft:
    """Validates and publishes a version, and makes it primary. It starts no run."""
    version = drafts.version_with(identity, query.code, query.plan_hash)
    return drafts.describe(identity, drafts.publish(identity, version.pk, query.plan_hash).pk)


class ConfirmBody(Body):
    def_id: Id
    plan_hash: str
    """The hash of the manifest that the caller read. If the plan has changed since, the reply is 409."""
    input: dict[str, Any] | None = None


@router.post("confirm", USE)
def confirm(identity: Identity, body: ConfirmBody, query: WaitQuery, request: HttpRequest) -> ExecutionView:
    """Publishes and runs exactly this version. Confirming it again gives the same execution."""
    execution = drafts.confirm(identity, body.def_id, body.plan_hash, body.input)
    return reply_after_wait(identity, execution, query, request)


@statistics.get("planner-adoption-stat", QUERY)
def planner_adoption_stat(identity: Identity) -> adoption.AdoptionStatsView:
    """Counts the planned drafts that were published, and those that were edited by hand."""
    return adoption.figures(identity.tenant_id)


class _ClientLeft(Exception):
    pass


async def _planning_events(identity: Identity, body: PlanBody, language: str) -> AsyncIterator[bytes]:
    """Plan on a thread and yield its events. If the client leaves, planning ends after the current round."""
    left = threading.Event()

    def run(send: model_streams.Send) -> None:
        def report(ended: planning.Round) -> None:
            if left.is_set() and ended.outcome != "ACCEPTED":
                raise _ClientLeft
            send(event(PlanRoundEvent.model_construct(**dict(ended))))

        try:
            draft = planning.plan(identity, body.question, base_def_id=body.base_def_id, on_round=report)
            send(event(PlanDoneEvent.model_construct(**dict(draft))))
        except _ClientLeft:
            pass
        except PlatformError as error:
            send(_failure(error.code, error.message, error.data))
        except Exception:
            logger.exception("Planning failed for %s.", identity.username)
            send(_failure("INTERNAL_ERROR", _("Planning failed. The server's log has the details.")))

    with translation.override(language):
        lines = model_streams.lines_of("planner", run)
    try:
        while True:
            try:
                line = await asyncio.wait_for(lines.get(), KEEP_ALIVE_SECONDS)
            except TimeoutError:
                line = KEEP_ALIVE
            if line is None:
                return
            yield line
    finally:
        left.set()


def _failure(code: str, message: str, data: Any = None) -> bytes:
    return event(PlanErrorEvent(error=code, error_msg=message, data=data))
