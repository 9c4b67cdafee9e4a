"""Gathers the figures for Prometheus. An app adds to them with `@source`.

All are gauges that are read from the database at each scrape, so every web server gives the same, and neither
a restart nor retention upsets them. No label holds a value that a tenant has chosen.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from math import ceil
from types import SimpleNamespace
from typing import TYPE_CHECKING, NamedTuple

from agent_platform import clock
from agent_platform.monitoring import readiness
from agent_platform.tenancy.models import Tenant

if TYPE_CHECKING:
    from prometheus_client import Metric

RECENT = timedelta(minutes=5)
PERCENTILES = (50, 95, 100)


class Gauge(NamedTuple):
    name: str
    help: str
    value: float | Mapping[str, float]
    """One number, or one for each value of the label."""
    label: str = ""


class Scrape(NamedTuple):
    now: datetime
    tenant_ids: list[int]
    """All tenants. Filtering by them lets a query use the indexes that begin with the tenant."""

    @property
    def recently(self) -> datetime:
        return self.now - RECENT

    def age(self, moment: datetime | None) -> float:
        return max((self.now - moment).total_seconds(), 0) if moment else 0


Source = Callable[[Scrape], Iterable[Gauge]]

_sources: list[Source] = []


def source(function: Source) -> Source:
    """Register a function that yields gauges."""
    _sources.append(function)
    return function


def percentiles(values: Sequence[float]) -> dict[str, float]:
    """Return the values at PERCENTILES by nearest rank, or nothing if there are none."""
    ordered = sorted(values)
    return {str(each): ordered[ceil(len(ordered) * each / 100) - 1] for each in PERCENTILES if ordered}


def exposition() -> bytes:
    """Return every gauge in Prometheus's text format. While the database is away, only readiness is left."""
    from prometheus_client import generate_latest

    families = list(map(_family, _gauges()))
    return generate_latest(SimpleNamespace(collect=lambda: families))


def _gauges() -> Iterator[Gauge]:
    report = readiness.check()
    yield Gauge("agent_ready", "1 if /readyz answers 200.", report.is_ready)
    failing = {each.name: bool(each.problem) for each in report.checks}
    yield Gauge("agent_check_failing", "1 for each check of /readyz that fails.", failing, "check")
    if report.reading:
        yield from _processes_and_disk(report.reading)
        scrape = Scrape(clock.now(), list(Tenant.objects.values_list("pk", flat=True)))
        for each in _sources:
            yield from each(scrape)


def _processes_and_disk(reading: readiness.Reading) -> Iterator[Gauge]:
    signs, space = reading
    workers = signs.workers
    yield Gauge("agent_workers", "Workers that are alive.", len(workers))
    yield Gauge("agent_worker_threads", "Their threads for runs.", sum(each.threads for each in workers))
    busy = sum(each.busy_threads for each in workers)
    yield Gauge("agent_worker_busy_threads", "Their threads that are driving a run.", busy)
    if (age := signs.sweep_age) is not None:
        yield Gauge("agent_sweep_age_seconds", "Time since the last recorded sweep.", age)
    if space:
        yield Gauge("agent_disk_size_bytes", "Size of the database's disk.", space.size)
        yield Gauge("agent_disk_free_bytes", "Free space on the database's disk.", space.free)


def _family(gauge: Gauge) -> "Metric":
    from prometheus_client.core import GaugeMetricFamily

    if not isinstance(gauge.value, Mapping):
        return GaugeMetricFamily(gauge.name, gauge.help, gauge.value)
    family = GaugeMetricFamily(gauge.name, gauge.help, labels=[gauge.label])
    for label, value in gauge.value.items():
        family.add_metric([label], value)
    return family
