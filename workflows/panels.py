"""Runs, failures and open approvals, on the admin's home page."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

from django.db.models import Count, QuerySet
from django.db.models.functions import Trim
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.dashboard import DAYS, Bar, Panel, Period, Series, panel
from agent_platform.db.prepared import prepared
from agent_platform.guards.moderation import moderate
from agent_platform.tenancy.identity import Identity
from tools.approvals import processes
from tools.approvals.models import Instance
from workflows.definitions.operations import QUERY
from workflows.interpreter.entries import Status, WaitKind
from workflows.models import Execution, Wait
from workflows.models.executions import STATUS_TONES

BARS = 5
FAILURES = [Status.FAILED.value, Status.COMPENSATION_FAILED.value]


@panel(QUERY, order=10)
def runs(identity: Identity, period: Period) -> Panel:
    labels = {
        "success": _("Succeeded"),
        "error": _("Failed"),
        "warning": _("Waiting"),
        "info": _("Running or queued"),
        "": _("Rejected, cancelled or undone"),
    }
    counts: dict[str, Counter[date]] = {tone: Counter() for tone in labels}
    for day in period.days:
        # A range of the index for each day. SQLite would call Python to find each row's date.
        for status, count in _by_status(identity.tenant_id, *period.span(day)):
            counts[STATUS_TONES[status]][day] += count
    figures = {_("Runs"): sum(days.total() for days in counts.values())}
    figures |= {labels[tone]: counts[tone].total() for tone in ("success", "error", "warning")}
    return Panel(
        _("Runs by status, last %(days)d days") % {"days": DAYS},
        _list_of("workflows_execution"),
        _("Nothing has run. Open a published workflow and press Run."),
        [(label, floatformat(count, "0g")) for label, count in figures.items()],
        [
            Series(labels[tone], [days[day] for day in period.days], tone)
            for tone, days in counts.items()
            if days
        ],
    )


@panel(QUERY, order=30)
def failures(identity: Identity, period: Period) -> Panel:
    counts = Counter(dict(_failed(identity.tenant_id, period.start, period.end)))
    query = {"status__in": ",".join(FAILURES), "begin_time__gte": period.start.isoformat()}
    return Panel(
        _("Failures, last %(days)d days") % {"days": DAYS},
        _list_of("workflows_execution", **query),
        _("No failed run is left to look into. A workflow whose runs fail is listed here."),
        [(_("Failed runs"), counts.total()), (_("Workflows"), len(counts))],
        bars=[
            Bar(code, count, "error", _list_of("workflows_execution", **query, workflow_code=code))
            for code, count in counts.most_common(BARS)
        ],
    )


@panel(QUERY, processes.QUERY, order=40)
def open_approvals(identity: Identity, period: Period) -> Panel:
    """Count open gates, steps in doubt and approvals. A row's approval has no wait, so instances count."""
    figures: list[tuple[str, int]] = []
    bars: list[Bar] = []
    url = approvals = _list_of("approvals_instance", status__exact=Instance.Status.RUNNING)
    if identity.can(QUERY):
        url = _list_of("workflows_wait", status="open")
        waits = Wait.rows.of(identity.tenant_id).filter(closed_seq=None)
        for kind, label, tone in (
            (WaitKind.CONFIRM, _("Confirmations"), "warning"),
            (WaitKind.IN_DOUBT, _("In doubt"), "error"),
        ):
            counts = _counted(waits.filter(kind=kind.value), "workflow_code")
            figures.append((label, counts.total()))
            bars += [
                Bar(
                    code,
                    count,
                    tone,
                    _list_of("workflows_wait", status="open", kind__exact=kind.value, q=code),
                )
                for code, count in counts.most_common(BARS)
            ]
    if identity.can(processes.QUERY):
        running = Instance.rows.of(identity.tenant_id).filter(status=Instance.Status.RUNNING)
        counts = _counted(running, "process__name")
        figures.insert(0, (_("Approvals"), counts.total()))
        bars += [Bar(moderate(name), count, "primary", approvals) for name, count in counts.most_common(BARS)]
    return Panel(
        _("Open approvals"),
        url,
        _("Nothing waits for a person. Put a gate in a workflow to have someone decide."),
        figures,
        bars=sorted(bars, key=lambda bar: -bar.value)[:BARS],
    )


@prepared
def _by_status(tenant_id: int, start: datetime, end: datetime) -> QuerySet[Execution, tuple[str, int]]:
    # Naming every status makes each a range of the index, so the database counts without sorting.
    return _begun(tenant_id, start, end, STATUS_TONES).values_list("status").annotate(Count("pk"))


@prepared
def _failed(tenant_id: int, start: datetime, end: datetime) -> QuerySet[Execution, tuple[str, int]]:
    # Grouped by the bare column, SQLite would read every run in the order of an index of codes.
    codes = _begun(tenant_id, start, end, FAILURES).values_list(Trim("workflow_code"))
    return codes.annotate(count=Count("pk")).order_by(Trim("workflow_code"))


def _begun(tenant_id: int, start: datetime, end: datetime, statuses: Iterable[str]) -> QuerySet[Execution]:
    begun = Execution.rows.of(tenant_id).filter(begin_time__gte=start, begin_time__lt=end)
    return begun.filter(status__in=list(statuses))


def _counted(rows: QuerySet[Any], key: str) -> Counter[str]:
    return Counter(dict(rows.values_list(key).annotate(Count("pk")).order_by(key)))


def _list_of(model: str, **query: str) -> str:
    return reverse(f"admin:{model}_changelist", query=query)
