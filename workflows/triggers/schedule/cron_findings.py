"""Parts of a cron expression that don't mean what they seem to, or that other schedulers read otherwise.

Each function takes an expression that `cron.next_in` accepts.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cronsim import CronSim
from cronsim.cronsim import Field
from django.utils.dates import WEEKDAYS
from django.utils.translation import gettext as _

from workflows.triggers.schedule import cron

# How many values each field goes through before it begins again.
_CYCLES = dict(zip(Field, (60, 60, 24, 31, 12, 7), strict=True))


class Surprise(NamedTuple):
    reading: str
    fix: str


class _Step(NamedTuple):
    """A term such as 0-30/5."""

    field: Field
    over: str
    size: int

    @property
    def values(self) -> list[int]:
        return sorted(self.field.parse(f"{self.over}/{self.size}"))  # type: ignore[arg-type]

    @property
    def is_impossible(self) -> bool:
        return self.size > _CYCLES[self.field] or self.over.startswith("L")

    @property
    def is_uneven(self) -> bool:
        if "-" in self.over:
            return len(self.values) == 1
        return self.size > 1 and _CYCLES[self.field] % self.size > 0

    def explain(self) -> Surprise:
        if self.field is Field.DOW:
            values = _weekdays(f"{self.over}/{self.size}")
        else:
            values = self.over if self.over.startswith("L") else ", ".join(map(str, self.values))
        names = _("second"), _("minute"), _("hour"), _("day"), _("month"), _("weekday")
        reading = _(
            "%(step)s in the %(field)s field is read as %(values)s: a step counts only within its field."
        )
        return Surprise(
            reading % {"step": f"{self.over}/{self.size}", "field": names[self.field], "values": values},
            _("List the values that you mean, or start more often and let a condition pick the runs."),
        )


def errors(expression: str) -> list[Surprise]:
    """Find the steps that are larger than their field, which are never taken."""
    return [step.explain() for step in _steps(expression) if step.is_impossible]


def warnings(expression: str) -> Iterator[Surprise]:
    yield from (step.explain() for step in _steps(expression) if not step.is_impossible and step.is_uneven)
    written = cron.fields_of(expression)
    second, minute, hour, day, month, weekday = ["0", *written][-6:]
    if len(written) == 6 and "?" in second + minute + hour + month:
        reading = _(
            "Six fields begin with the seconds, so this is read as second %(second)s, minute %(minute)s, "
            "hour %(hour)s, day %(day)s and month %(month)s. AWS begins with minutes and ends with a year."
        )
        fields = {"second": second, "minute": minute, "hour": hour, "day": day, "month": month}
        yield Surprise(reading % fields, _("If the last field is a year, leave it out."))
    if not {day, weekday} & {"*", "?"}:
        yield _both_days(day, weekday)
    # Quartz has no weekday 0, and nothing but its relatives has these forms.
    numbers = {int(each) for each in re.findall(r"(?<![#/\d])\d+", weekday)}
    if numbers and 0 not in numbers and (len(written) == 6 or re.search("[?#L]", day + weekday)):
        reading = _("The weekday %(field)s is read as %(days)s. Quartz counts from Sunday, a day earlier.")
        yield Surprise(
            reading % {"field": weekday, "days": _weekdays(weekday)},
            _("Write the days' names, as in MON-FRI, FRI#3 or FRIL."),
        )


def spelled_out(expression: str) -> str:
    """Return the expression in plain cron, with a list in place of each step that would read wrongly."""
    fields = cron.for_cronsim(expression)
    for position, field in enumerate(list(Field)[-len(fields) :]):
        fields[position] = ",".join(_spelled_term(field, term) for term in fields[position].split(","))
    return " ".join(fields)


def _spelled_term(field: Field, term: str) -> str:
    over, slash, size = term.partition("/")
    if not slash or over.startswith("L"):
        return over
    step = _Step(field, over, int(size))
    # "Every 2 months" and "every 2 days of the week" don't say which.
    is_plain = field in (Field.SECOND, Field.MINUTE, Field.HOUR) and over == "*" and not step.is_uneven
    return term if is_plain else ",".join(map(str, step.values))


def _both_days(day: str, weekday: str) -> Surprise:
    if day[0] in "*?" or weekday[0] in "*?":
        reading = _(
            "It starts on the days %(day)s of the month only when they fall on %(days)s, because a field "
            "begins with *. Some schedulers start on either."
        )
    else:
        reading = _(
            "It starts on the days %(day)s of the month, and also on every %(days)s, as Unix cron does. "
            "Spring starts only when both match."
        )
    return Surprise(
        reading % {"day": day, "days": _weekdays(weekday)},
        _("Put * in one of the two fields. The first Monday of a month is the weekday MON#1."),
    )


def _steps(expression: str) -> Iterator[_Step]:
    for field, text in zip(Field, ["0", *cron.for_cronsim(expression)][-6:], strict=True):
        for over, slash, size in (term.partition("/") for term in text.split(",")):
            if slash:
                yield _Step(field, over, int(size))


def _weekdays(field: str) -> str:
    names = {}
    for item in Field.DOW.parse(cron.for_cronsim(field)[0]):
        number, nth = item if isinstance(item, tuple) else (item, 0)
        name = str(WEEKDAYS[(number - 1) % 7])
        if nth:
            name = _("%(weekday)s (last)") % {"weekday": name} if nth == CronSim.LAST else f"{name}#{nth}"
        names[number % 7, nth] = name
    return ", ".join(name for _order, name in sorted(names.items()))
