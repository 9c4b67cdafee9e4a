"""Rules about the forms that a definition designs and publishes.

They report the tools' own checks of the arguments that are known, so they apply even without a dry run.
"""

from collections.abc import Iterator

from manifest import forecast
from manifest.outline import OutlineStep
from tools.forecasts import FailedCheck
from tools.records.forms import forecasts
from workflows.rules.arguments import argument_problems
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import ARGS, Subject, shared, step_name


@rule("V6")
def field_that_the_table_lacks(subject: Subject) -> Iterator[Fault]:
    """A form field without a column in the existing table."""
    return _faults(subject, forecasts.STORED_COLUMN)


@rule("V27")
def unknown_menu_or_role(subject: Subject) -> Iterator[Fault]:
    """A form published under an unknown menu or to an unknown role."""
    return _faults(subject, forecasts.PUBLICATION)


@rule("V29")
def widget_that_cannot_be_shown(subject: Subject) -> Iterator[Fault]:
    """A choice widget without options, or an unknown widget."""
    return _faults(subject, forecasts.WIDGET)


@rule("V30")
def field_that_the_new_table_lacks(subject: Subject) -> Iterator[Fault]:
    """A form field without a column in the table that this workflow creates."""
    return _faults(subject, forecasts.NEW_COLUMN)


def _faults(subject: Subject, topic: str) -> Iterator[Fault]:
    failed = failed_checks(subject)
    for visit, _dry_run in subject.dry_runs:
        for check in failed.get(visit, ()):
            if check.topic == topic:
                yield Fault.at(visit, f"{step_name(visit)}: {check.cause}", check.fix, *ARGS, *check.place)


@shared
def failed_checks(subject: Subject) -> dict[OutlineStep, list[FailedCheck]]:
    """Return the checks that each step fails, leaving out the arguments that V21 reports."""
    return forecast.failed_checks(subject.preview.analysis, argument_problems(subject))
