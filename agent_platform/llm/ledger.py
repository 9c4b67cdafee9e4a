"""Writes the usage log."""

import logging
from dataclasses import asdict

from django.db import transaction

from agent_platform import clock
from agent_platform.llm.models import LanguageModel, UsageLog
from agent_platform.llm.replies import Purpose, Usage
from agent_platform.llm.signals import usage_logged
from agent_platform.tenancy.identity import Identity

logger = logging.getLogger(__name__)


def record(
    identity: Identity,
    purpose: Purpose,
    *,
    model: LanguageModel | None = None,
    usage: Usage | None = None,
    seconds: float = 0,
    input_text: str = "",
    error_code: str = "",
    cancelled: bool = False,
) -> None:
    """Never fails: the tokens are spent, and the caller should have what they bought."""
    row = UsageLog(
        tenant_id=identity.tenant_id,
        user_id=identity.user_id,
        username=identity.username,
        create_time=clock.now(),
        latency_ms=round(seconds * 1000),
        outcome=UsageLog.Outcome.FAILURE if error_code else UsageLog.Outcome.SUCCESS,
        error_code=error_code,
        **asdict(purpose),
        **(asdict(usage) if usage else {}),
    )
    if cancelled:
        row.outcome, row.error_code = "CANCELLED", ""
    if model:
        row.model_id, row.model_name = model.pk, model.name
    try:
        with transaction.atomic():
            row.save()
            usage_logged.send(UsageLog, row=row)
    except Exception:
        logger.exception("A model call of tenant %s was not logged: %s, %s", row.tenant_id, purpose, usage)
