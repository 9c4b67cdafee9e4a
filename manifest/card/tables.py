"""Lays out labelled values: those of one change, or those of the same step for many items."""

from collections import Counter

from django.utils.translation import gettext as _

from tools.details.values import CardTable, CardValue, Line

MAX_COLUMNS = 4


def of_one(lines: list[Line]) -> list[CardTable]:
    plain = [[CardValue(label), value] for label, value in lines if value.was is None]
    overwritten = [
        [
            CardValue(label),
            value.was,
            CardValue(note=_("unchanged")) if value.is_kept else value._replace(was=None),
        ]
        for label, value in lines
        if value.was is not None
    ]
    tables = (
        CardTable([], plain),
        CardTable([_("Field"), _("Before"), _("After")], overwritten, compares=True),
    )
    return [table for table in tables if table.rows]


def of_many(items: list[tuple[str, list[Line]]]) -> list[CardTable]:
    """Return the tables for several named items: the values that all share, then a row for each item."""
    keyed = [(CardValue(name), _by_label(lines)) for name, lines in items]
    first = keyed[0][1]
    shared = {
        key: value for key, value in first.items() if all(each.get(key) == value for _name, each in keyed)
    }
    varying = list(dict.fromkeys(key for _name, each in keyed for key in each if key not in shared))
    tables = of_one([Line(label, value) for (label, _nth), value in shared.items()])
    if tables:
        tables[0] = tables[0]._replace(caption=_("The same for every item"))
    if len(varying) > MAX_COLUMNS:
        rows = [
            [name, CardValue(key[0]), _cell(value)]
            for name, each in keyed
            for key, value in each.items()
            if key not in shared
        ]
        return [*tables, CardTable([_("For"), _("Field"), _("Value")], rows)]
    if varying:
        rows = [[name, *(_cell(each.get(key, CardValue())) for key in varying)] for name, each in keyed]
        return [*tables, CardTable([_("For"), *(label for label, _nth in varying)], rows)]
    return tables


def _cell(value: CardValue) -> CardValue:
    return CardValue(value.text, _("unchanged")) if value.is_kept else value


def _by_label(lines: list[Line]) -> dict[tuple[str, int], CardValue]:
    """Key the values by label and occurrence, so that two lines with one label don't hide each other."""
    seen: Counter[str] = Counter()
    found = {}
    for label, value in lines:
        seen[label] += 1
        found[label, seen[label]] = value
    return found
