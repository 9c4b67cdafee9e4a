"""Enforces quotas from daily tallies, without reading the usage log."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Round
from django.utils.translation import gettext as _

from agent_platform import clock, times
from agent_platform.db import row_locks
from agent_platform.db.prepared import Update, prepared, prepared_update
from agent_platform.llm.models import Dimension, Quota, Tally
from agent_platform.llm.models.usage import COST_PLACES, amount
from agent_platform.llm.replies import ModelError, Purpose
from agent_platform.llm.signals import quota_warned
from agent_platform.tenancy.identity import Identity

logger = logging.getLogger(__name__)

TALLY_DAYS = 92

_sub_workflows: ContextVar[Sequence[str]] = ContextVar("sub-workflows around a step", default=())


@dataclass(frozen=True, slots=True)
class QuotaUse:
    """The usage that counts towards a quota in its current period."""

    quota: Quota
    tokens: int
    cost: Decimal
    unpriced_calls: int

    def reaches(self, ratio: Decimal | int) -> bool:
        tokens, cost = self.quota.token_limit, self.quota.cost_limit
        by_tokens = tokens is not None and self.tokens >= tokens * ratio
        return by_tokens or (cost is not None and self.cost >= cost * ratio)

    def __str__(self) -> str:
        parts = []
        if (limit := self.quota.token_limit) is not None:
            parts.append(
                _("%(used)s of %(limit)s tokens") % {"used": f"{self.tokens:,}", "limit": f"{limit:,}"}
            )
        if self.quota.cost_limit is not None:
            figures = {"used": amount(self.cost), "limit": amount(self.quota.cost_limit)}
            parts.append(_("cost %(used)s of %(limit)s") % figures)
            if self.unpriced_calls:
                parts.append(_("calls without a price: %(count)d") % {"count": self.unpriced_calls})
        return "; ".join(parts)


def use_of(quota: Quota) -> QuotaUse:
    # Added up here, because SQLite would add the costs as floats.
    days = list(
        Tally.rows.of(quota.tenant_id).filter(
            dimension=quota.dimension, target=quota.target, day__gte=quota.period_start()
        )
    )
    cost = sum((day.cost for day in days), Decimal(0))
    return QuotaUse(quota, sum(day.tokens for day in days), cost, sum(day.unpriced_calls for day in days))


@contextmanager
def within_workflows(codes: Sequence[str]) -> Iterator[None]:
    """Hold this thread's model calls to these workflows' quotas too, whichever node or tool makes them."""
    token = _sub_workflows.set(codes)
    try:
        yield
    finally:
        _sub_workflows.reset(token)


def check(identity: Identity, purpose: Purpose) -> None:
    """Raise ModelError if a quota that covers this call is spent."""
    for quota in _covering(identity, purpose):
        if (use := use_of(quota)).reaches(1):
            message = _(
                "%(quota)s is spent (%(use)s). It starts again on %(time)s. "
                "An administrator can raise it under Quotas."
            )
            values = {"quota": quota, "use": use, "time": times.shown(quota.next_start(), seconds=False)}
            raise ModelError("AGENT_QUOTA_EXCEEDED", message % values, status=429)


def tallies_for(identity: Identity, purpose: Purpose, day: date) -> list[int]:
    """Return the ids of the day's tallies for this call, and create those that are missing.

    Call it before the transaction that counts: two that insert the same rows could deadlock.
    """
    targets = _targets(identity, purpose)
    found = {(kind, target): pk for kind, target, pk in _tallies(identity.tenant_id, day, *chain(*targets))}
    for dimension, target in targets:
        if (dimension, target) not in found:
            tally, _created = Tally.rows.of(identity.tenant_id).get_or_create(
                tenant_id=identity.tenant_id, dimension=dimension, target=target, day=day
            )
            found[dimension, target] = tally.pk
    return list(found.values())


def count(tallies: list[int], tokens: int, cost: Decimal, unpriced_calls: int) -> None:
    """Add to these tallies. Negative figures take back part of an estimate."""
    if tokens or cost or unpriced_calls:
        _add(tokens, cost, unpriced_calls, *tallies)


def warn(identity: Identity, purpose: Purpose) -> None:
    """Send `quota_warned`, once a period, for each of the call's quotas that is at its warning ratio."""
    for quota in _covering(identity, purpose):
        start = quota.period_start()
        if quota.warn_ratio is None or quota.warned_period == start:
            continue
        if not (use := use_of(quota)).reaches(quota.warn_ratio):
            continue
        state = (
            _("%(quota)s is spent (%(use)s).") if use.reaches(1) else _("%(quota)s is running out (%(use)s).")
        )
        message = state % {"quota": quota, "use": use}
        unwarned = Quota.rows.of(quota.tenant_id).filter(pk=quota.pk).exclude(warned_period=start)
        with transaction.atomic():
            if unwarned.update(warned_period=start):
                logger.warning("Tenant %s: %s", quota.tenant_id, message)
                quota_warned.send(Quota, quota=quota, use=use, message=message)


def drop_old_tallies(tenant_id: int) -> None:
    old = Tally.rows.of(tenant_id).filter(day__lt=clock.now().date() - timedelta(days=TALLY_DAYS))
    row_locks.in_batches(old, QuerySet.delete)


def _targets(identity: Identity, purpose: Purpose) -> list[tuple[str, str]]:
    """List all that a call counts towards, each once, as a dimension and a target."""
    codes = [(Dimension.AGENT, purpose.agent_code)]
    codes += [(Dimension.WORKFLOW, code) for code in (purpose.workflow_code, *_sub_workflows.get())]
    named = dict.fromkeys((dimension.value, code.lower()) for dimension, code in codes if code)
    return [(Dimension.TENANT.value, ""), (Dimension.USER.value, str(identity.user_id)), *named]


def _covering(identity: Identity, purpose: Purpose) -> list[Quota]:
    return _quotas(identity.tenant_id, *chain(*_targets(identity, purpose)))


@prepared
def _quotas(tenant_id: int, *targets: str) -> QuerySet[Quota]:
    return Quota.rows.of(tenant_id).filter(_any_of(targets), enabled=True)


@prepared
def _tallies(tenant_id: int, day: date, *targets: str) -> QuerySet[Tally, tuple[str, str, int]]:
    return Tally.rows.of(tenant_id).filter(_any_of(targets), day=day).values_list("dimension", "target", "pk")


@prepared_update
def _add(tokens: int, cost: Decimal, unpriced_calls: int, *tallies: int) -> Update:
    # By id alone: MariaDB may otherwise go by the index of a small tenant, and lock in that order.
    return Tally.rows.across_tenants().filter(pk__in=tallies).order_by("pk"), {
        "tokens": F("tokens") + tokens,
        # Rounded each time, because SQLite adds as floats.
        "cost": Round(F("cost") + cost, COST_PLACES),
        "unpriced_calls": F("unpriced_calls") + unpriced_calls,
    }


def _any_of(targets: Sequence[str]) -> Q:
    """Match any of these. Dimensions and targets alternate, as a prepared query takes only plain values."""
    pairs = zip(targets[::2], targets[1::2], strict=True)
    return Q(*(Q(dimension=dimension, target=target) for dimension, target in pairs), _connector=Q.OR)
