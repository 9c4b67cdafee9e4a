from django.template.defaultfilters import floatformat
from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.dashboard import DAYS, Panel, Period, Series, panel
from agent_platform.llm import summaries
from agent_platform.llm.models import UsageLog
from agent_platform.tenancy.identity import Identity


@panel("agent:usage:query", order=20)
def usage(identity: Identity, period: Period) -> Panel:
    days = summaries.by_day(UsageLog.rows.of(identity.tenant_id).filter(create_time__gte=period.start))
    tokens, costs = {day.day: day.total_tokens for day in days}, {day.day: day.cost for day in days}
    figures = [
        (_("Tokens"), floatformat(sum(tokens.values()), "0g")),
        (_("Cost"), floatformat(sum(costs.values()), "4g" if 0 < sum(costs.values()) < 1 else "2g")),
    ]
    if unpriced := sum(day.unpriced_calls for day in days):
        figures.append((_("Calls without a price"), floatformat(unpriced, "0g")))
    series = [Series(_("Tokens"), [tokens.get(day, 0) for day in period.days], "primary")]
    if any(costs.values()):
        series.append(
            Series(_("Cost"), [float(costs.get(day, 0)) for day in period.days], "warning", line=True)
        )
    return Panel(
        _("Tokens and cost, last %(days)d days") % {"days": DAYS},
        reverse("admin:llm_usagelog_changelist"),
        _("No model was called. Add a model and its price, then ask the assistant something."),
        figures,
        series if days else (),
    )
