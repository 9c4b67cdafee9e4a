"""Every call to a model: admit the caller, choose the model, ask, and log what it used."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from time import monotonic

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError, suggestion
from agent_platform.llm.models import LanguageModel, UsageLog
from agent_platform.llm.replies import Messages, ModelError, Reply, Usage, read_reply
from agent_platform.llm.signals import usage_logged
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity

__all__ = ["ModelError", "Purpose", "Reply", "Usage", "chat", "find_model"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Purpose:
    """What a call is for, as the usage log files it."""

    scene: str
    workflow_code: str = ""
    execution_id: int | None = None
    agent_code: str = ""


def chat(
    identity: Identity,
    messages: Messages,
    *,
    purpose: Purpose,
    model: int | str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    deadline: float,
) -> Reply:
    """One request, over by `deadline` on `time.monotonic()`. Call it outside any transaction."""
    from agent_platform.llm import provider

    with _metered(identity, purpose) as meter:
        admit(identity.user_id, identity.tenant_id)
        meter.model = chosen = find_model(identity.tenant_id, model)
        completion = provider.complete(chosen, messages, temperature, max_tokens, deadline)
        reply = read_reply(completion, chosen.pk, messages, max_tokens)
        meter.usage = reply.usage
    return reply


def find_model(
    tenant_id: int, wanted: int | str | None, kind: str = LanguageModel.Kind.CHAT
) -> LanguageModel:
    """The enabled model with this name or id, or else the tenant's first."""
    models = list(LanguageModel.rows.of(tenant_id).filter(kind=kind).select_related("secret"))
    enabled = [model for model in models if model.enabled]
    named = [model for model in models if model.name == wanted]
    named += [model for model in models if str(model.pk) == str(wanted)]
    if named and not named[0].enabled:
        message = _("The model %(name)s is switched off. Enable it under Models, or choose another.")
        raise ModelError("MODEL_DISABLED", message % {"name": named[0].name}, status=409)
    if not enabled:
        message = _(
            "No %(kind)s model is enabled. Add one in the admin under Models, or with: "
            "agent-platform add_model --tenant CODE --base-url URL --model NAME"
        )
        raise ModelError("MODEL_NOT_CONFIGURED", message % {"kind": kind}, status=409)
    if wanted is not None and not named:
        message = _("There is no %(kind)s model %(name)s. %(fix)s") % {
            "kind": kind,
            "name": wanted,
            "fix": suggestion(str(wanted), [model.name for model in enabled]),
        }
        raise ModelError("MODEL_NOT_FOUND", message, status=404)
    return (named or enabled)[0]


@dataclass
class _Meter:
    model: LanguageModel | None = None
    usage: Usage | None = None
    error_code: str = ""


@contextmanager
def _metered(identity: Identity, purpose: Purpose) -> Iterator[_Meter]:
    """Writes one usage row however the block ends, and has each failure name its model."""
    meter, started = _Meter(), monotonic()
    try:
        yield meter
    except PlatformError as error:
        meter.error_code, meter.usage = error.code, getattr(error, "usage", None)
        message = error.message
        if meter.model:
            message = _("Model %(name)s: %(cause)s") % {"name": meter.model.name, "cause": message}
        raise ModelError(
            error.code, message, status=error.status, retryable=error.retryable, usage=meter.usage
        ) from None
    except Exception:
        meter.error_code = "INTERNAL_ERROR"
        raise
    finally:
        _log(identity, purpose, meter, monotonic() - started)


def _log(identity: Identity, purpose: Purpose, meter: _Meter, seconds: float) -> None:
    row = UsageLog(
        tenant_id=identity.tenant_id,
        user_id=identity.user_id,
        username=identity.username,
        create_time=clock.now(),
        latency_ms=round(seconds * 1000),
        outcome=UsageLog.Outcome.FAILURE if meter.error_code else UsageLog.Outcome.SUCCESS,
        error_code=meter.error_code,
        **asdict(purpose),
        **(asdict(meter.usage) if meter.usage else {}),
    )
    if meter.model:
        row.model_id, row.model_name = meter.model.pk, meter.model.name
    try:
        with transaction.atomic():
            row.save()
            usage_logged.send(UsageLog, row=row)
    except Exception:
        logger.exception("A model call of tenant %s was not logged: %s, %s", row.tenant_id, purpose, meter)
