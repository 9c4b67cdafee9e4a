"""The gauges of runs and waits, for Prometheus."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Min

from agent_platform.monitoring.metrics import Gauge, Scrape, percentiles, source
from workflows.engine import run_queue
from workflows.interpreter.entries import ENDED, Status, WaitKind
from workflows.models import Execution, Wait

# The sweep comes once a second, so a timer that is less overdue than this is on time.
LATE = timedelta(seconds=2)


@source
def runs(scrape: Scrape) -> Iterator[Gauge]:
    counts = Counter({status.value: 0 for status in Status})
    # By tenant too, which is the order of the index.
    grouped = Execution.rows.across_tenants().values_list("tenant", "status").annotate(Count("pk"))
    for _tenant, status, count in grouped:
        counts[status] += count
    yield Gauge("agent_runs", "Stored runs.", counts, "status")

    created = Execution.rows.across_tenants().filter(
        tenant__in=scrape.tenant_ids, status=Status.CREATED.value
    )
    queued = created.filter(queued=True).count()
    yield Gauge("agent_queued_runs", "Runs that are waiting behind a concurrency limit.", queued)

    due = run_queue.due(scrape.now).aggregate(count=Count("pk"), since=Min("wake_at"))
    yield Gauge("agent_due_runs", "Runs that are waiting for a worker's thread.", due["count"])
    yield Gauge("agent_due_run_max_age_seconds", "Longest wait among those runs.", scrape.age(due["since"]))


@source
def recent_runs(scrape: Scrape) -> Iterator[Gauge]:
    counts, seconds = Counter({status.value: 0 for status in sorted(ENDED)}), []
    ended = Execution.rows.across_tenants().filter(end_time__gte=scrape.recently)
    for status, began, ended_at in ended.values_list("status", "begin_time", "end_time"):
        counts[status] += 1
        seconds.append(((ended_at or began) - began).total_seconds())
    yield Gauge("agent_recent_runs", "Runs that ended in the last five minutes.", counts, "status")
    yield Gauge(
        "agent_recent_run_duration_seconds",
        "Duration of those runs, with their waits.",
        percentiles(seconds),
        "percentile",
    )


@source
def waits(scrape: Scrape) -> Iterator[Gauge]:
    counts = Counter({kind.value: 0 for kind in WaitKind})
    unanswered = Wait.rows.across_tenants().filter(closed_seq=None)
    indexed = unanswered.filter(tenant__in=scrape.tenant_ids, kind__in=list(counts))
    for _tenant, kind, count in indexed.values_list("tenant", "kind").annotate(Count("pk")):
        counts[kind] += count
    yield Gauge("agent_waits", "Open waits.", counts, "kind")

    late = unanswered.filter(due_at__lt=scrape.now - LATE).aggregate(count=Count("pk"), since=Min("due_at"))
    yield Gauge("agent_late_timers", "Timers and timeouts that are overdue.", late["count"])
    yield Gauge("agent_late_timer_max_age_seconds", "Longest delay among those.", scrape.age(late["since"]))
