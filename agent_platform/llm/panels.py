from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.dashboard import DAYS, Panel, Period, Series, panel
from agent_platform.llm import summaries
from agent_platform.llm.models import UsageLog
from agent_platform.tenancy.identity import Identity


@panel("agent:usage:query", order=20)
def usage(identity: Identity, period: Period) -> Panel:
    # A query for each day, as MySQL converts between zones only if it has been given their tables.
    calls = UsageLog.rows.of(identity.tenant_id)
    days = {
        day: summaries.totals(calls.filter(create_time__gte=start, create_time__lt=end))
        for day, (start, end) in zip(period.days, map(period.span, period.days), strict=True)
    }
    tokens = {day: sums.total_tokens for day, sums in days.items()}
    costs = {day: sums.cost for day, sums in days.items()}
    figures = [
        (_("Tokens"), floatformat(sum(tokens.values()), "0g")),
        (_("Cost"), floatformat(sum(costs.values()), "4g" if 0 < sum(costs.values()) < 1 else "2g")),
    ]
    if unpriced := sum(sums.unpriced_calls for sums in days.values()):
        figures.append((_("Calls without a price"), floatformat(unpriced, "0g")))
    series = [Series(_("Tokens"), list(tokens.values()), "primary")]
    if any(costs.values()):
        series.append(Series(_("Cost"), list(map(float, costs.values())), "warning", line=True))
    return Panel(
        _("Tokens and cost, last %(days)d days") % {"days": DAYS},
        reverse("admin:llm_usagelog_changelist"),
        _("No model was called. Add a model and its price, then ask the assistant something."),
        figures,
        series if any(sums.calls for sums in days.values()) else (),
    )
