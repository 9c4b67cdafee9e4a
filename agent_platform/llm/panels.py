from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet, Sum
from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.dashboard import DAYS, Panel, Period, Series, panel
from agent_platform.db.prepared import first, prepared
from agent_platform.llm.models import UsageLog
from agent_platform.llm.models.usage import COST_PLACES
from agent_platform.tenancy.identity import Identity


class _Sums(NamedTuple):
    calls: int = 0
    priced_calls: int = 0
    tokens: int = 0
    cost: Decimal = Decimal(0)


@panel("agent:usage:query", order=20)
def usage(identity: Identity, period: Period) -> Panel:
    # A query for each day, as MySQL converts between zones only if it has been given their tables.
    days = [_Sums(*first(_sums(identity.tenant_id, *period.span(day))) or ()) for day in period.days]
    tokens, costs = [day.tokens for day in days], [round(day.cost, COST_PLACES) for day in days]
    figures = [
        (_("Tokens"), floatformat(sum(tokens), "0g")),
        (_("Cost"), floatformat(sum(costs), "4g" if 0 < sum(costs) < 1 else "2g")),
    ]
    if unpriced := sum(day.calls - day.priced_calls for day in days):
        figures.append((_("Calls without a price"), floatformat(unpriced, "0g")))
    series = [Series(_("Tokens"), tokens, "primary")]
    if any(costs):
        series.append(Series(_("Cost"), list(map(float, costs)), "warning", line=True))
    return Panel(
        _("Tokens and cost, last %(days)d days") % {"days": DAYS},
        reverse("admin:llm_usagelog_changelist"),
        _("No model was called. Add a model and its price, then ask the assistant something."),
        figures,
        series if any(day.calls for day in days) else (),
    )


@prepared
def _sums(tenant_id: int, start: datetime, end: datetime) -> QuerySet[UsageLog, Any]:
    """Return the fields of `_Sums` in one row, or no row if there was no call."""
    calls = UsageLog.rows.of(tenant_id).filter(create_time__gte=start, create_time__lt=end)
    sums = {
        "calls": Count("pk"),
        "priced_calls": Count("cost"),
        "tokens": Sum("total_tokens"),
        "costs": Sum("cost", default=Decimal(0)),
    }
    return calls.values("tenant").annotate(**sums).values_list(*sums)
