"""The gauges of recent model calls, for Prometheus."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.db.models import Q

from agent_platform.llm.models import UsageLog
from agent_platform.monitoring.metrics import RECENT, Gauge, Scrape, percentiles, source

# The log is indexed by when a call began. One that took longer than this is in no recent figure.
LONGEST_CALL = timedelta(hours=1)

Outcome = UsageLog.Outcome


@source
def model_calls(scrape: Scrape) -> Iterator[Gauge]:
    running = UsageLog.rows.across_tenants().filter(settle_by__gte=scrape.now).count()
    yield Gauge("agent_model_calls_running", "Requests to models that are under way.", running)

    outcomes = Counter({outcome: 0 for outcome in Outcome.values if outcome != Outcome.RUNNING})
    tokens, seconds = Counter(input=0, output=0), []
    for began, latency_ms, outcome, prompt_tokens, total_tokens in _candidates(scrape):
        if began + timedelta(milliseconds=latency_ms) >= scrape.recently:
            outcomes[outcome] += 1
            tokens.update(input=prompt_tokens, output=total_tokens - prompt_tokens)
            seconds.append(latency_ms / 1000)
    yield Gauge(
        "agent_recent_model_calls",
        "Requests to models that ended in the last five minutes.",
        outcomes,
        "outcome",
    )
    yield Gauge("agent_recent_model_tokens", "Tokens of those requests.", tokens, "direction")
    yield Gauge(
        "agent_recent_model_call_duration_seconds",
        "Duration of those requests.",
        percentiles(seconds),
        "percentile",
    )


def _candidates(scrape: Scrape) -> Iterable[tuple[datetime, int, str, int, int]]:
    """Return the ended calls that began lately, and the older ones slow enough to have ended lately."""
    is_slow = Q(latency_ms__gte=RECENT / timedelta(milliseconds=1))
    return (
        UsageLog.rows.across_tenants()
        .filter(tenant__in=scrape.tenant_ids, create_time__gte=scrape.recently - LONGEST_CALL)
        .filter(Q(create_time__gte=scrape.recently - RECENT) | is_slow)
        .exclude(outcome=Outcome.RUNNING)
        .values_list("create_time", "latency_ms", "outcome", "prompt_tokens", "total_tokens")
    )
