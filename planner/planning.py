"""Turns a request into a valid draft: asks the model, validates its reply, and feeds the errors back."""

from collections.abc import Callable
from functools import partial
from secrets import token_hex
from time import monotonic
from typing import Any, Literal

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform import surrogates
from agent_platform.api.schemas import Reply
from agent_platform.errors import PlatformError
from agent_platform.guards.moderation import Moderated, moderate
from agent_platform.llm import failure_causes
from agent_platform.llm.calls import ModelError, Purpose, chat
from agent_platform.llm.replies import DeltaKind
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from agent_platform.text import shorten
from planner import draft_validation, drafts, failure_messages, permissions, prompt, time_zone
from planner.draft_validation import CheckResult
from planner.drafts import Draft
from planner.models import Adoption
from workflows.api.validation import FindingReply
from workflows.definitions import operations as definitions
from workflows.models import Definition

__all__ = ["Draft", "Round", "check", "plan"]

MAX_ROUNDS = 6
MAX_FAILED_CALLS = 3
ROUND_SECONDS = 300
REFUSAL_CHARS = 2000


class Round(Reply):
    round: int
    """The round's number, from 1."""
    outcome: Literal["ACCEPTED", "REJECTED", "CALL_FAILED"]
    message: Moderated
    """The outcome as a sentence."""
    errors: list[FindingReply] = []


def check(identity: Identity, question: str, base_def_id: int | None = None) -> Definition | None:
    """Check a request before any model is asked. Return the version to revise, if there is one."""
    identity.require(permissions.USE)
    admit(identity.user_id, identity.tenant_id)
    if not question.strip():
        raise PlatformError("REQUEST_INVALID", _("The request is empty. Say what the workflow should do."))
    if len(question) > settings.AGENT_MAX_MESSAGE_CHARS:
        message = _("The request has %(length)d characters, and the limit is %(limit)d. Shorten it.")
        message %= {"length": len(question), "limit": settings.AGENT_MAX_MESSAGE_CHARS}
        raise PlatformError("LIMIT_EXCEEDED", message)
    return permissions.revisable(identity, base_def_id) if base_def_id else None


def plan(
    identity: Identity,
    question: str,
    *,
    base_def_id: int | None = None,
    on_round: Callable[[Round], object] | None = None,
    purpose: Purpose | None = None,
    model: int | None = None,
    on_delta: Callable[[DeltaKind, str], object] | None = None,
) -> Draft:
    """Have a model write a draft, and save and return it. Call this outside any transaction.

    `on_round` is called as each round ends, and `on_delta` with each piece of the model's replies.
    Either may raise to abort.
    Nothing is stored unless a draft passes. WORKFLOW_PLAN_REFUSED has the model's own reason as its message.
    """
    base = check(identity, question, base_def_id)
    question = surrogates.escape(question.strip())
    code, base_dsl = (base.code, base.dsl) if base else (f"wf_plan_{token_hex(6)}", {})
    purpose, report_round = (
        purpose or Purpose("planner", workflow_code=code),
        on_round or (lambda _round: None),
    )
    messages = opening = prompt.opening(identity, question, base)
    ask = partial(chat, identity, purpose=purpose, model=model, on_delta=on_delta)
    rejected, failed_calls, checked = None, 0, CheckResult([], [])
    for number in range(1, MAX_ROUNDS + 1):
        try:
            text = ask(messages, deadline=monotonic() + ROUND_SECONDS).text
        except ModelError as error:
            failed_calls += 1
            # The call has already waited as long as it could for a server that asks for a pause.
            is_fatal = not error.retryable or error.retry_after
            if is_fatal or failed_calls == MAX_FAILED_CALLS or number == MAX_ROUNDS:
                raise failure_messages.explained(error, identity) from None
            report_round(
                Round(
                    round=number, outcome="CALL_FAILED", message=failure_causes.message_for(identity, error)
                )
            )
            continue
        denied_before = checked.denials
        reply, dsl, checked = _check_reply(identity, text, code, base_dsl, denied_before)
        if not (errors := checked.errors):
            report_round(Round(round=number, outcome="ACCEPTED", message=_("The draft passed every check.")))
            return drafts.describe(identity, _save(identity, question, dsl, number, base).pk)
        message = ngettext("The draft has %(count)d error.", "The draft has %(count)d errors.", len(errors))
        report_round(
            Round(round=number, outcome="REJECTED", message=message % {"count": len(errors)}, errors=errors)
        )
        # A model that is told of a denial and runs into it again has no other way to do the job.
        if reply == rejected or set(denied_before) & set(checked.denials):
            cause = _("The model gave the same invalid reply twice.")
            raise _failed(identity, cause, checked, number)
        rejected, messages = reply, [*opening, *prompt.repair(text, checked.with_keys or errors)]
    cause = _("The model gave no valid draft in %(count)d rounds.")
    raise _failed(identity, cause % {"count": MAX_ROUNDS}, checked, MAX_ROUNDS)


def _check_reply(
    identity: Identity,
    text: str,
    code: str,
    base: dict[str, Any],
    denied_before: list[failure_messages.Denial],
) -> tuple[Any, dict[str, Any], CheckResult]:
    """Return the model's reply as parsed, the definition completed from it, and that definition's errors."""
    try:
        reply = draft_validation.parse_reply(text)
    except PlatformError as error:
        return text.strip(), {}, CheckResult([draft_validation.unreadable_reply_finding(error)], [])
    if isinstance(reason := reply.get("refusal"), str) and reason.strip():
        # The model's reason may leave out what it ran into.
        reasons = [
            shorten(surrogates.escape(reason.strip()), REFUSAL_CHARS),
            *failure_messages.in_sentences(denied_before),
        ]
        raise PlatformError("WORKFLOW_PLAN_REFUSED", moderate(" ".join(reasons)), status=422)
    dsl = draft_validation.complete_definition(reply, code, base, time_zone.zone_of(identity))
    return reply, dsl, draft_validation.validate(identity, dsl)


@transaction.atomic
def _save(
    identity: Identity, question: str, dsl: dict[str, Any], rounds: int, base: Definition | None
) -> Definition:
    name = dsl.get("name") or (base.name if base else shorten(" ".join(question.split()), 60))
    draft = definitions.create(identity, dsl, name=name, source=Definition.Source.AUTO)
    Adoption(
        tenant_id=identity.tenant_id,
        definition=draft,
        user_id=identity.user_id,
        baseline=draft.dsl,
        rounds=rounds,
    ).save()
    return draft


def _failed(identity: Identity, cause: str, checked: CheckResult, rounds: int) -> PlatformError:
    """Return the error that ends the planning. A finding's fix is left out, as it is the model's to make."""
    if checked.denials:
        message = _("No draft was made, because it needs more than you are allowed. %(causes)s")
        message %= {"causes": moderate(" ".join(failure_messages.in_sentences(checked.denials)))}
    else:
        first = checked.errors[0].message
        advice = (
            _("Reword the request, or split it. Choose another model if that doesn't help.")
            if identity.can(failure_causes.MANAGE)
            else _("Reword the request, or split it. If that doesn't help, ask for a stronger model.")
        )
        message = _("%(cause)s The first error: %(error)s") % {"cause": f"{cause} {advice}", "error": first}
    data = {"rounds": rounds, "errors": [error.model_dump(by_alias=True) for error in checked.errors]}
    return PlatformError("WORKFLOW_PLAN_DSL_GENERATION_FAILED", message, status=422, data=data)
