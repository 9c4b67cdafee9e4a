"""Statistics of planned drafts: how many were published, and how much they were edited by hand."""

from collections import Counter
from json import dumps
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet
from django.dispatch import receiver

from agent_platform import clock
from agent_platform.api.schemas import Reply
from planner.models import Adoption
from workflows.models import Definition
from workflows.signals import definition_edited, definition_published

_ABSENT = object()


class AdoptionStatsView(Reply):
    total: int
    adopted: int
    """The number of drafts that were published."""
    adopted_unedited: int
    edited: int
    """The number of drafts that were edited by hand, whether published or not."""
    adoption_rate: float | None
    edit_rate: float | None
    average_edit_count: float | None
    """The mean number of edited places, among the drafts that were edited."""
    average_rounds: float | None


def figures(tenant_id: int) -> AdoptionStatsView:
    adopted, edited = Q(adopt_time__isnull=False), Q(edit_count__gt=0)
    found = Adoption.rows.of(tenant_id).aggregate(
        total=Count("pk"),
        adopted=Count("pk", filter=adopted),
        adopted_unedited=Count("pk", filter=adopted & ~edited),
        edited=Count("pk", filter=edited),
        average_edit_count=Avg("edit_count", filter=edited),
        average_rounds=Avg("rounds"),
    )
    total = found["total"]
    return AdoptionStatsView(
        **found,
        adoption_rate=found["adopted"] / total if total else None,
        edit_rate=found["edited"] / total if total else None,
    )


@receiver(definition_edited)
def count_edits(definition: Definition, **_signal: Any) -> None:
    if adoption := _adoption_of(definition).first():
        _adoption_of(definition).update(
            edit_count=_count_differences(_by_name(adoption.baseline), _by_name(definition.dsl))
        )


@receiver(definition_published)
def note_adoption(definition: Definition, **_signal: Any) -> None:
    _adoption_of(definition).filter(adopt_time=None).update(adopt_time=clock.now())


def _adoption_of(definition: Definition) -> QuerySet[Adoption]:
    return Adoption.rows.of(definition.tenant_id).filter(definition=definition)


def _by_name(dsl: dict[str, Any]) -> dict[str, Any]:
    """Return the DSL with nodes, edges and variables keyed by name, so order and position don't count."""
    named = dict(dsl)
    for key, names in ("nodes", ["id"]), ("edges", ["from", "type"]), ("variables", ["key"]):
        if isinstance(items := dsl.get(key, []), list) and all(isinstance(item, dict) for item in items):
            named[key] = {
                dumps([item.get(name) for name in names]): {**item, "position": None} for item in items
            }
    return named


def _count_differences(old: Any, new: Any) -> int:
    """Count the differences. A changed, added or removed value counts once, however large it is."""
    if isinstance(old, dict) and isinstance(new, dict):
        return sum(
            _count_differences(old.get(key, _ABSENT), new.get(key, _ABSENT))
            for key in old.keys() | new.keys()
        )
    if isinstance(old, list) and isinstance(new, list):
        if len(old) == len(new):
            return sum(map(_count_differences, old, new))
        before, after = (Counter(dumps(item, sort_keys=True) for item in each) for each in (old, new))
        return max((before - after).total(), (after - before).total())
    return int(old != new or isinstance(old, bool) != isinstance(new, bool))
