"""Writes the usage log, and erases its texts.

A request is logged and counted by estimate before it is sent, so that a crash cannot lose it.
Lock order: the execution, the conversation, the log's row, tallies by id. All of a tenant's calls queue for
the same tallies, so those are held for the shortest time.
"""

import logging
from dataclasses import asdict
from datetime import datetime, timedelta
from decimal import Decimal
from time import monotonic
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils.functional import cached_property

from agent_platform import clock, surrogates
from agent_platform.db import row_locks, shared_commits
from agent_platform.db.prepared import Update, first, insert, prepared, prepared_update, update_fields
from agent_platform.llm import quotas
from agent_platform.llm.models import LanguageModel, ModelPrice, UsageLog
from agent_platform.llm.replies import Purpose, Usage
from agent_platform.llm.signals import tokens_counted, usage_logged, usage_opening
from agent_platform.tenancy.identity import Identity

logger = logging.getLogger(__name__)

TEXT_HEAD, TEXT_TAIL = 1000, 3000
ERASE_BATCH = 500
SETTLE_GRACE = timedelta(minutes=1)

Outcome = UsageLog.Outcome

_NO_USAGE = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0, "source": ""}
# Never the text, which may have been erased since the request began.
_UPDATED = (*_NO_USAGE, "cost", "latency_ms", "outcome", "error_code", "settle_by")


class UsageEntry:
    """Saves one request's row in the usage log, and adds its usage to the tallies.

    A failure to save is logged and not raised: the caller should have what its tokens bought.
    """

    def __init__(
        self, identity: Identity, purpose: Purpose, model: LanguageModel | None = None, input_text: str = ""
    ) -> None:
        self.estimate: Usage | None = None
        self._identity, self._purpose, self._began = identity, purpose, monotonic()
        self._stored = False
        self._tallies: list[int] = []
        # What the tallies hold of this request: tokens, cost and unpriced calls.
        self._counted = (0, Decimal(0), 0)
        self._row = row = UsageLog(
            tenant_id=identity.tenant_id,
            user_id=identity.user_id,
            username=identity.username,
            create_time=clock.now(),
            outcome=Outcome.RUNNING,
            **asdict(purpose),
        )
        if model:
            row.model_id, row.model_name = model.pk, model.name
        if input_text and settings.AGENT_USAGE_TEXT_DAYS:
            row.input_text, row.text_time = surrogates.escape(_bounded(input_text)), row.create_time

    def count(self, estimate: Usage, deadline: float) -> None:
        """Save what a request under way has used so far. It stands if the process dies."""
        self.estimate = estimate
        self._row.settle_by = clock.now() + timedelta(seconds=deadline - monotonic()) + SETTLE_GRACE
        self._save(estimate)

    def settle(self, usage: Usage | None, error_code: str, *, cancelled: bool = False) -> None:
        """Save the outcome, and put the final usage in the estimate's place."""
        row = self._row
        row.outcome = Outcome.CANCELLED if cancelled else Outcome.FAILURE if error_code else Outcome.SUCCESS
        row.error_code, row.settle_by = "" if cancelled else error_code, None
        self._save(usage)
        if usage:
            try:
                quotas.warn(self._identity, self._purpose)
            except Exception:
                logger.exception("A quota warning of tenant %s was not given", row.tenant_id)

    def _save(self, usage: Usage | None) -> None:
        row = self._row
        vars(row).update(asdict(usage) if usage else _NO_USAGE)
        row.latency_ms = round((monotonic() - self._began) * 1000)
        try:
            row.cost = self._cost() if usage else Decimal(0)
            if usage and not self._tallies:
                self._tallies = quotas.tallies_for(self._identity, self._purpose, row.create_time.date())
            tokens, cost, unpriced = row.total_tokens, row.cost or Decimal(0), int(row.cost is None)
            old_tokens, old_cost, old_unpriced = self._counted
            self._write(tokens - old_tokens, cost - old_cost, unpriced - old_unpriced)
            self._stored, self._counted = True, (tokens, cost, unpriced)
        except Exception:
            message = "A model call of tenant %s was not logged: %s, %s"
            logger.exception(message, row.tenant_id, self._purpose, usage)

    @shared_commits.atomic
    def _write(self, tokens: int, cost: Decimal, unpriced: int) -> None:
        """Add these amounts to the tallies, and save the row."""
        tokens_counted.send(UsageLog, row=self._row, tokens=tokens)
        was_open = self._write_row()
        quotas.count(self._tallies, tokens, cost, unpriced)
        if was_open and self._row.outcome != Outcome.RUNNING:
            usage_logged.send(UsageLog, row=self._row)

    def _write_row(self) -> bool:
        """Insert or update the row. Return False if it already had an outcome, which it then keeps."""
        row = self._row
        if not self._stored:
            usage_opening.send(UsageLog, row=row)
            insert(row)
        elif not _update_if_running(row):
            # A process that was only frozen: its call has been closed and reported as lost.
            update_fields(row, (*_NO_USAGE, "cost"))
            return False
        return True

    def _cost(self) -> Decimal | None:
        row = self._row
        return self._price.cost_of(row.prompt_tokens, row.total_tokens) if self._price else None

    @cached_property
    def _price(self) -> ModelPrice | None:
        return first(_price_at(self._row.tenant_id, self._row.model_id, self._row.create_time))


def close_lost_calls() -> None:
    """Fail the requests whose process died. Their estimates have been counted, and stay."""
    overdue = UsageLog.rows.across_tenants().filter(settle_by__lt=clock.now())
    for tenant_id, pk in list(overdue.values_list("tenant", "pk")):
        with row_locks.passing_over(f"usagelog {pk}"), transaction.atomic():
            if _lock_if_running(tenant_id, pk):
                row = UsageLog.rows.of(tenant_id).get(pk=pk)
                row.outcome, row.error_code, row.settle_by = Outcome.FAILURE, "MODEL_CALL_INTERRUPTED", None
                update_fields(row, _UPDATED)
                usage_logged.send_robust(UsageLog, row=row)


def erase_texts(rows: QuerySet[UsageLog]) -> None:
    """Erase these rows' inputs. The figures stay."""
    rows.update(input_text="", text_time=None)


def erase_old_texts(tenant_id: int) -> None:
    """Erase the inputs that are past their days, in batches that are each a short transaction."""
    rows = UsageLog.rows.of(tenant_id)
    old = rows.filter(text_time__lte=clock.now() - timedelta(days=settings.AGENT_USAGE_TEXT_DAYS))
    row_locks.in_batches(old, erase_texts, ERASE_BATCH)


@prepared_update
def _lock_if_running(tenant_id: int, pk: int) -> Update:
    running = {"outcome": Outcome.RUNNING.value}
    return UsageLog.rows.of(tenant_id).filter(pk=pk, **running), running


def _update_if_running(row: UsageLog) -> bool:
    field: Any = row._meta.get_field
    values = (field(name).get_db_prep_save(getattr(row, name), connection) for name in _UPDATED)
    return bool(_set_if_running(row.tenant_id, row.pk, *values))


@prepared_update
def _set_if_running(tenant_id: int, pk: int, *values: Any) -> Update:
    running = UsageLog.rows.of(tenant_id).filter(pk=pk, outcome=Outcome.RUNNING.value)
    return running, dict(zip(_UPDATED, values, strict=True))


@prepared
def _price_at(tenant_id: int, model_id: int | None, moment: datetime) -> QuerySet[ModelPrice]:
    prices = ModelPrice.rows.of(tenant_id).filter(model=model_id, effective_time__lte=moment)
    return prices.order_by("-effective_time")[:1]


def _bounded(text: str) -> str:
    """Truncate a long prompt in the middle. More of the end is kept, as the question is there."""
    left_out = len(text) - TEXT_HEAD - TEXT_TAIL
    if left_out <= 0:
        return text
    return f"{text[:TEXT_HEAD]}\n[… {left_out:,} characters left out …]\n{text[-TEXT_TAIL:]}"
