"""Rules about a trigger for failed runs."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from workflows.rules.missing_resources import Shortfall, mentions, shortfalls
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject
from workflows.rules.triggers import in_config
from workflows.triggers.run_failed.trigger import READ_RUNS, RunFailedTrigger


@rule("V28")
def failures_that_would_not_arrive(subject: Subject) -> Iterator[Fault]:
    """As a warning, a watched workflow that is not published, is this one, or whose runs the publisher may
    not read."""
    if not isinstance(subject.graph.trigger, RunFailedTrigger):
        return
    missing = {mention: shortfall for mention, _visit, shortfall in shortfalls(subject) if not mention.site}
    for mention in (each for each in mentions(subject) if not each.site):
        if mention.reference.name == subject.code:
            cause = _("A workflow never starts for its own failure.")
            yield mention.fault(Shortfall(cause, _("Watch it from another workflow."), is_tolerable=True))
        elif mention in missing:
            yield mention.fault(missing[mention]._replace(is_tolerable=True))
    if not subject.identity.can(READ_RUNS):
        message = _(
            "%(user)s may not read other members' runs, so a version that they publish starts no run."
        )
        fix = _("Have %(permission)s granted, or let someone who holds it publish.")
        names = {"user": subject.identity.username, "permission": READ_RUNS}
        yield in_config("workflowCodes", message % names, fix % names, "WARNING")
