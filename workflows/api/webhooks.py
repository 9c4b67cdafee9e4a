"""The route `/agent/webhook/`. It takes no session or API token: the trigger authenticates each delivery."""

from datetime import timedelta
from threading import Event as Flag
from time import monotonic
from typing import Any

from django.db import connection
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from agent_platform import clock, pubsub
from agent_platform.api.envelope import encode, enveloped, failure, success
from agent_platform.errors import PlatformError
from workflows.engine import transitions
from workflows.executions import serializers
from workflows.executions.events import POLL_SECONDS
from workflows.interpreter.entries import BUSY, ENDED, Status, WaitKind
from workflows.models import Execution, Wait
from workflows.triggers.webhook import deliveries as webhooks

RESPOND_SECONDS = 30

_FAILURE = {"$ref": "#/components/schemas/Failure"}


class Webhook(APIView):
    authentication_classes = []
    permission_classes = []
    http_method_names = ["post"]

    @extend_schema(
        auth=[{}],  # type: ignore[list-item]
        request={"*/*": OpenApiTypes.ANY},
        responses={
            200: OpenApiResponse(OpenApiTypes.ANY, "The value of `respondVar`, or a filtered delivery."),
            202: OpenApiResponse(OpenApiTypes.OBJECT, "Accepted. `data` has `executionId` and `status`."),
            "default": OpenApiResponse(_FAILURE, "Failure"),
        },
    )
    def post(self, request: Request, path: str) -> HttpResponse:
        """Start the workflow whose trigger has this path. Its `authType` says how to authenticate."""
        try:
            delivery = webhooks.receive(request._request, path.removesuffix("/"))
        except PlatformError as error:
            return _refusal(error)
        if isinstance(delivery, webhooks.Filtered):
            return success({"executionId": None, "filtered": True, "reason": delivery.reason})
        execution, variable = delivery.execution, delivery.respond_var
        response = _reply_at_end(execution, variable) if variable else _accepted(execution)
        response["X-Execution-Id"] = execution.pk
        return response


urls = [path("agent/webhook/<path:path>", Webhook.as_view())]


def _refusal(error: PlatformError) -> HttpResponse:
    response = failure(error)
    del response["WWW-Authenticate"]  # An API token would be of no use here.
    match error.data:
        case {"retryAfter": seconds}:
            response["Retry-After"] = seconds
    return response


def _accepted(execution: Execution) -> HttpResponse:
    return HttpResponse(enveloped(_summary(execution)), content_type="application/json", status=202)


def _reply_at_end(execution: Execution, variable: str) -> HttpResponse:
    _await_end(execution)
    execution = Execution.rows.of(execution.tenant_id).filter(pk=execution.pk).first() or execution
    if execution.status == Status.SUCCEEDED:
        if variable in (state := serializers.state_of(execution)):
            return HttpResponse(encode(state[variable]), content_type="application/json")
    elif execution.status in ENDED:
        # The run's own error may speak of things that are none of the sender's business.
        message = _("The run ended as %(status)s. Its owner can see why.") % {"status": execution.status}
        return failure(PlatformError("WEBHOOK_RUN_FAILED", message, status=424, data=_summary(execution)))
    return _accepted(execution)


def _summary(execution: Execution) -> dict[str, Any]:
    return {"executionId": execution.pk, "status": execution.status}


def _await_end(execution: Execution) -> None:
    """Block for as long as the run may yet end in time without a person."""
    deadline = monotonic() + RESPOND_SECONDS
    short_waits = Wait.rows.of(execution.tenant_id).filter(
        Q(kind=WaitKind.EVENT.value) | Q(due_at__lte=clock.now() + timedelta(seconds=RESPOND_SECONDS)),
        execution=OuterRef("pk"),
        closed_seq=None,
    )
    may_end = Execution.rows.of(execution.tenant_id).filter(
        Q(status__in=[each.value for each in BUSY]) | Exists(short_waits), pk=execution.pk, end_time=None
    )
    rested = Flag()
    with pubsub.listen(transitions.rest_topic(execution.pk), rested.set):
        while (left := deadline - monotonic()) > 0 and may_end.exists():
            # Otherwise a burst of deliveries would take the connections that their runs need.
            connection.close()
            rested.wait(min(left, POLL_SECONDS))
            rested.clear()
