"""The route `/agent/webhook/`. It takes no session or API token: the trigger authenticates each delivery."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from agent_platform import clock
from agent_platform.api.envelope import encode, enveloped, failure, success
from agent_platform.api.held_replies import hold
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from workflows.executions import events, serializers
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
            200: OpenApiResponse(
                OpenApiTypes.ANY, "The value of `respondVar`, or a delivery that is filtered or skipped."
            ),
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
            outcome = "skipped" if delivery.skipped else "filtered"
            return success({"executionId": None, outcome: True, "reason": delivery.reason})
        execution, variable = delivery.execution, delivery.respond_var
        if variable:
            answer = partial(
                _reply_at_end, execution, variable, clock.now() + timedelta(seconds=RESPOND_SECONDS)
            )
            response = hold(request._request, RESPOND_SECONDS, partial(events.watch_rest, execution), answer)
        else:
            response = _accepted(execution)
        response["X-Execution-Id"] = execution.pk
        return response


urls = [path("agent/webhook/<path:path>", Webhook.as_view())]


def _refusal(error: PlatformError) -> HttpResponse:
    response = failure(error)
    del response["WWW-Authenticate"]  # An API token would be of no use here.
    return response


def _accepted(execution: Execution) -> HttpResponse:
    return HttpResponse(enveloped(_summary(execution)), content_type="application/json", status=202)


def _reply_at_end(
    execution: Execution, variable: str, deadline: datetime, time_is_up: bool
) -> HttpResponse | None:
    """Return the reply, or None for as long as the run may yet end in time without a person."""
    if not time_is_up and _may_end(execution.tenant_id, execution.pk, deadline):
        return None
    execution = first(_current(execution.tenant_id, execution.pk)) or execution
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


@prepared
def _may_end(tenant_id: int, execution_id: int, deadline: datetime) -> QuerySet[Execution, int]:
    short_waits = Wait.rows.of(tenant_id).filter(
        Q(kind=WaitKind.EVENT.value) | Q(due_at__lte=deadline), execution=OuterRef("pk"), closed_seq=None
    )
    may_end = Q(status__in=[each.value for each in BUSY]) | Exists(short_waits)
    return (
        Execution.rows.of(tenant_id)
        .filter(may_end, pk=execution_id, end_time=None)
        .values_list("pk", flat=True)
    )


@prepared
def _current(tenant_id: int, execution_id: int) -> QuerySet[Execution]:
    return Execution.rows.of(tenant_id).filter(pk=execution_id)
