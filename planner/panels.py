from django.urls import reverse
from django.utils.translation import gettext as _

from agent_platform.dashboard import Bar, Panel, Period, panel
from agent_platform.tenancy.identity import Identity
from planner import adoption
from workflows.definitions.operations import QUERY


@panel(QUERY, order=50)
def planned_drafts(identity: Identity, period: Period) -> Panel:
    found = adoption.figures(identity.tenant_id)
    bars = [
        Bar(_("Published as planned"), found.adopted_unedited, "success"),
        Bar(_("Published after edits"), found.adopted - found.adopted_unedited, "info"),
        Bar(_("Not published"), found.total - found.adopted),
    ]
    return Panel(
        _("Planner adoption"),
        reverse("admin:planner_adoption_changelist"),
        _("Describe a workflow in the chat. This then shows how many such drafts get published."),
        [(_("Drafts"), found.total), (_("Published"), f"{found.adoption_rate or 0:.0%}")],
        bars=bars if found.total else (),
    )
