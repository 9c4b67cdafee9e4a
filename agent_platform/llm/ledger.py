"""Writes the usage log, and erases its old texts."""

import logging
from dataclasses import asdict
from datetime import datetime, timedelta
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from agent_platform import clock
from agent_platform.celery import stopping
from agent_platform.db.prepared import first, insert, prepared
from agent_platform.guards import jsontext
from agent_platform.llm import quotas
from agent_platform.llm.models import LanguageModel, ModelPrice, UsageLog
from agent_platform.llm.replies import Purpose, Usage
from agent_platform.llm.signals import usage_logged
from agent_platform.tenancy.identity import Identity

logger = logging.getLogger(__name__)

TEXT_HEAD, TEXT_TAIL = 1000, 3000
ERASE_BATCH = 500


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
        row.outcome, row.error_code = UsageLog.Outcome.CANCELLED, ""
    if model:
        row.model_id, row.model_name = model.pk, model.name
    if input_text and settings.AGENT_USAGE_TEXT_DAYS:
        row.input_text, row.text_time = jsontext.storable(_bounded(input_text)), row.create_time
    try:
        if usage:
            row.cost = _cost(row)
        tallies = quotas.tallies_for(identity, purpose, row.create_time.date()) if usage else []
        with transaction.atomic():
            insert(row)
            quotas.count(row, tallies)
            usage_logged.send(UsageLog, row=row)
    except Exception:
        logger.exception("A model call of tenant %s was not logged: %s, %s", row.tenant_id, purpose, usage)
    if usage:
        try:
            quotas.warn(identity, purpose)
        except Exception:
            logger.exception("A quota warning of tenant %s was not given", row.tenant_id)


def erase_old_texts(tenant_id: int) -> None:
    """In batches, each a short transaction of its own. The figures stay."""
    rows = UsageLog.rows.of(tenant_id)
    old = rows.filter(text_time__lte=clock.now() - timedelta(days=settings.AGENT_USAGE_TEXT_DAYS))
    while not stopping.is_set() and (ids := list(old.values_list("pk", flat=True)[:ERASE_BATCH])):
        rows.filter(pk__in=ids).update(input_text="", text_time=None)


def _cost(row: UsageLog) -> Decimal | None:
    price = first(_price_at(row.tenant_id, row.model_id, row.create_time))
    return price.cost_of(row.prompt_tokens, row.total_tokens) if price else None


@prepared
def _price_at(tenant_id: int, model_id: int | None, moment: datetime) -> QuerySet[ModelPrice]:
    prices = ModelPrice.rows.of(tenant_id).filter(model=model_id, effective_time__lte=moment)
    return prices.order_by("-effective_time")[:1]


def _bounded(text: str) -> str:
    """Mostly the end, where the question is: a prompt begins with what never changes."""
    left_out = len(text) - TEXT_HEAD - TEXT_TAIL
    if left_out <= 0:
        return text
    return f"{text[:TEXT_HEAD]}\n[… {left_out:,} characters left out …]\n{text[-TEXT_TAIL:]}"
