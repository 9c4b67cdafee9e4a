"""Rules about a schedule trigger."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.errors import PlatformError, listing, suggestion
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.triggers import in_config
from workflows.triggers.schedule import cron, cron_findings
from workflows.triggers.schedule.trigger import ScheduleTrigger


@rule("V28")
def schedule_that_cannot_be_read(subject: Subject) -> Iterator[Fault]:
    """A bad time zone or cron expression, such as a step larger than its field; as a warning, an uneven
    step, or an expression that Unix, Quartz and Spring read differently."""
    if not isinstance(trigger := subject.graph.trigger, ScheduleTrigger):
        return
    try:
        cron.next_in(trigger.cron, cron.zone("UTC"), clock.now())
    except PlatformError as error:
        fix = _(
            "Write minute, hour, day, month and weekday, as in 30 9 * * MON-FRI, perhaps with seconds "
            "first. Or use one of %(names)s."
        )
        yield in_config("cron", error.message, fix % {"names": listing(cron.NAMED)})
    else:
        yield from (in_config("cron", *each) for each in cron_findings.errors(trigger.cron))
        yield from (in_config("cron", *each, "WARNING") for each in cron_findings.warnings(trigger.cron))
    try:
        cron.zone(trigger.timezone)
    except PlatformError as error:
        yield in_config("timezone", error.message, suggestion(trigger.timezone, cron.zone_names().values()))
