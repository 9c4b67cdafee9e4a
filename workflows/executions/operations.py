"""Starts, resumes, retries and cancels executions, for the API, the admin and the command line."""

import re
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.db.prepared import first, prepared
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hashing import key_hash
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.scoping import find
from workflows.analysis import versions
from workflows.definitions import operations as definitions
from workflows.dsl.fields import CODE
from workflows.engine import answer_checks, lifecycle, transitions, waits
from workflows.executions import visibility
from workflows.interpreter.entries import ENDED, RETRIABLE, WaitKind
from workflows.models import Definition, Execution, Wait
from workflows.nodes.gate import invalid_feedback, read_feedback

RUN, CANCEL = "agent:workflow:run", visibility.CANCEL


def todo(identity: Identity) -> QuerySet[Wait]:
    """Return the open waits that this person may answer with `resume`. An approval has tasks instead."""
    open_waits = Wait.rows.of(identity.tenant_id).filter(closed_seq=None)
    return open_waits.filter(visibility.asking(identity)).order_by("-pk")


def todo_keys(identity: Identity) -> list[QuerySet[Any]]:
    """Return `todo` as two queries of `key` and `time`, for long lists. Neither reads others' waits."""
    asked = visibility.assigned(identity).filter(open_since__isnull=False)
    in_doubt = Wait.rows.of(identity.tenant_id).filter(visibility.in_doubt_for(identity), closed_seq=None)
    return [
        asked.annotate(key=F("wait"), time=F("open_since")),
        in_doubt.annotate(key=F("pk"), time=F("create_time")),
    ]


def run(
    identity: Identity,
    code: str,
    given: dict[str, Any],
    *,
    version: int | None = None,
    idempotency_key: str | None = None,
    plan_hash: str | None = None,
) -> Execution:
    request_key = key_hash("run", identity.user_id, code, idempotency_key) if idempotency_key else None
    if first := lifecycle.started_by(identity.tenant_id, request_key):
        return first
    definition = runnable(identity, code, version)
    return lifecycle.start(
        admit(identity.user_id, identity.tenant_id),
        definition,
        given,
        request_key=request_key,
        plan_hash=plan_hash,
    )


def runnable(identity: Identity, code: str, version: int | None = None) -> Definition:
    if not version and re.fullmatch(CODE, code) and (chosen := first(_effective(identity.tenant_id, code))):
        return chosen
    candidates = definitions.versions_of(identity, code).defer("dsl", "description")
    if version:
        candidates = candidates.filter(version=version)
        if chosen := candidates.filter(status=Definition.Status.PUBLISHED).first():
            return chosen
    name = {"name": surrogates.escape(code[:100]) + (f" v{version}" if version else "")}
    if candidates.exists():
        message = _("%(name)s is not published. Publish it first.")
        raise PlatformError("WORKFLOW_DEF_NOT_PUBLISHED", message % name, status=409)
    raise PlatformError("WORKFLOW_DEF_NOT_FOUND", _("There is no workflow %(name)s.") % name, status=404)


@prepared
def _effective(tenant_id: int, code: str) -> QuerySet[Definition]:
    return versions.published(tenant_id, code)[:1]


def resume(
    identity: Identity, execution_id: int, wait_id: int, feedback: dict[str, Any], comment: str = ""
) -> Execution:
    """Answer a gate, or a step in doubt. Whatever could refuse the answer is checked before it is claimed."""
    execution = _in_tenant(identity, execution_id)
    wait = find(execution.waits.all(), "WORKFLOW_WAIT_NOT_FOUND", id=wait_id)
    if wait.kind == WaitKind.APPROVAL:
        message = _("This wait is an approval. Its approvers decide it at /agent/approval/decide.")
        raise PlatformError("WORKFLOW_WAIT_NOT_A_GATE", message, status=409)
    if wait.kind not in (WaitKind.CONFIRM, WaitKind.IN_DOUBT):
        message = _("This wait is of the kind %(kind)s, which `resume` cannot answer.") % {"kind": wait.kind}
        raise PlatformError("WORKFLOW_WAIT_NOT_A_GATE", message, status=409)
    _check_asked(identity, wait)
    if wait.closed_seq is not None:
        raise _closed()
    check_answerable(execution, wait)
    _check_size(feedback, _("The feedback"))
    reply = (_read_outcome if wait.kind == WaitKind.IN_DOUBT else read_feedback)(wait.terms, feedback)
    answer_checks.check(execution, wait, reply)
    reply = {**reply, "by": identity.username, "userId": identity.user_id, "comment": comment}
    with transaction.atomic():
        # Check again under the lock, as the gate may have been reassigned meanwhile.
        if transitions.lock(execution.tenant_id, execution.pk):
            _check_asked(identity, wait)
        if not waits.answer(wait, reply):
            raise _closed()
    return _in_tenant(identity, execution_id)


def _check_asked(identity: Identity, wait: Wait) -> None:
    if not Wait.rows.of(identity.tenant_id).filter(visibility.asking(identity), pk=wait.pk).exists():
        message = _("This wait is for someone else to answer.")
        raise PlatformError("WORKFLOW_WAIT_NOT_ASSIGNED", message, status=403)


def check_answerable(execution: Execution, wait: Wait) -> None:
    if wait.kind == WaitKind.IN_DOUBT and execution.status in RETRIABLE:
        return  # The run failed with this wait open. The answer is kept for a retry or a cancel.
    if execution.status in ENDED:
        raise lifecycle.state_invalid(_("The run takes no more answers. It is %(status)s."), execution)
    if execution.cancelled and not execution.undoing and wait.kind != WaitKind.IN_DOUBT:
        raise lifecycle.state_invalid(_("The run has been cancelled, and is being wound up."), execution)
    winding_up = execution.cancelled or execution.undoing
    if not winding_up and _is_disabled(execution):
        raise PlatformError("WORKFLOW_DEF_DISABLED", held_reason(execution), status=409)


def _is_disabled(execution: Execution) -> bool:
    # Not through `execution.definition`, which would read and parse the whole of it.
    disabled = Definition.rows.of(execution.tenant_id).filter(status=Definition.Status.DISABLED)
    return disabled.filter(pk=execution.definition_id).exists()


def held_reason(execution: Execution) -> str:
    return _("Version %(version)d of %(code)s is disabled. The run goes on if it is published again.") % {
        "version": execution.workflow_version,
        "code": execution.workflow_code,
    }


def retry(identity: Identity, execution_id: int, plan_hash: str | None = None) -> Execution:
    execution = visibility.get_readable(identity, execution_id)
    if _is_disabled(execution) and not execution.undoing:
        raise PlatformError("WORKFLOW_DEF_DISABLED", held_reason(execution), status=409)
    return lifecycle.retry(identity, execution, plan_hash)


def cancel(identity: Identity, execution_id: int, *, compensate: bool = False, reason: str = "") -> Execution:
    execution = _in_tenant(identity, execution_id)
    return lifecycle.cancel(identity, execution, compensate=compensate, reason=reason.strip())


def send_event(identity: Identity, key: str, payload: Any) -> int:
    _check_size(payload, _("The payload"))
    return waits.send_event(identity.tenant_id, key, payload)


def _in_tenant(identity: Identity, execution_id: int) -> Execution:
    executions = Execution.rows.of(identity.tenant_id).defer("variable_snapshot")
    return find(executions, "WORKFLOW_EXECUTION_NOT_FOUND", id=execution_id)


def _read_outcome(terms: dict[str, Any], feedback: dict[str, Any]) -> dict[str, Any]:
    match feedback:
        case {"outcome": "repeat", "sendRest": bool(), **others} if not others and terms.get("restored"):
            return feedback
        case {"outcome": "repeat" | "failed", **others} if not others:
            return feedback
        case {"outcome": "happened", **others} if others.keys() <= {"result"}:
            return feedback
    raise invalid_feedback(
        _(
            'feedback must be {"outcome": "repeat"}, {"outcome": "happened", "result": '
            '…} or {"outcome": "failed"}.'
        )
    )


def _check_size(value: Any, what: str) -> None:
    jsontext.checked_dumps(
        value, what, max_bytes=settings.AGENT_MAX_VALUE_BYTES, max_depth=settings.AGENT_MAX_JSON_DEPTH
    )


def _closed() -> PlatformError:
    return PlatformError(
        "WORKFLOW_WAIT_CLOSED", _("This wait has been answered or has closed already."), status=409
    )
