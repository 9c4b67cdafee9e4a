"""Summarises a manifest's changes as a headline, a risk level and counts."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.utils.functional import lazy
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from manifest.outline import Certainty
from manifest.schemas import ChangeEntry, RiskLevel
from tools.changes import ChangeKind
from tools.details.base import DETAILS, Detail
from tools.registry import Risk

_KINDS = list(ChangeKind)


def risk_level(changes: Sequence[ChangeEntry], *, degraded: bool = False) -> RiskLevel:
    return max(
        [Risk.HIGH if degraded else Risk.READ_ONLY, *(Risk(each.risk_level) for each in changes)]
    ).value


def stats(changes: Sequence[ChangeEntry], read_only_tools: int) -> dict[str, int]:
    counts = Counter(each.kind for each in changes if not each.undoes)
    undos = sum(1 for each in changes if each.undoes)
    return {
        **{kind.value: counts[kind] for kind in ChangeKind},
        "undos": undos,
        "readOnlyTools": read_only_tools,
    }


def _headline(changes: Sequence[ChangeEntry], degraded: bool) -> str:
    if degraded:
        return _("Could not be fully analysed, and may change more than is listed")
    forward = [each for each in changes if not each.undoes] or changes
    items = [(_item(each), each.certainty) for each in forward]
    certain = {item for item, certainty in items if certainty is Certainty.ALWAYS}
    repeated = {item for item, certainty in items if certainty is Certainty.PER_ITEM and not item.counter}
    possible = {item for item, _certainty in items} - certain - repeated
    only_actions = not any(item.counter for item, _certainty in items)
    parts = {"will": _listed(certain, only_actions), "may": _listed(possible, only_actions, len(repeated))}
    if parts["will"] and parts["may"]:
        return _("Will %(will)s, and may %(may)s") % parts
    if parts["will"]:
        return _("Will %(will)s") % parts
    return _("May %(may)s") % parts if parts["may"] else _("Changes nothing")


headline = lazy(_headline, str)


class _Item(NamedTuple):
    """A unit that the headline counts. Two writes to one form are one, but two requests are two actions."""

    counter: type[Detail] | None
    """The class that has words for it. None for an action."""
    name: str


def _item(change: ChangeEntry) -> _Item:
    counter = DETAILS.get(change.detail_type or "", Detail)
    if counter.in_headline(1) is None:
        return _Item(None, change.path)
    return _Item(counter, change.target or change.path)


def _listed(items: set[_Item], only_actions: bool, repeated: int = 0) -> str:
    """Return the items' counts in words, in the order of the kinds and with the actions last."""
    counts = Counter(item.counter for item in items)
    counters = sorted(filter(None, counts), key=lambda each: (_KINDS.index(each.change_kind), each.type_name))
    parts = [(each.in_headline(counts[each]), counts[each]) for each in counters]
    if (count := counts[None]) and only_actions:
        parts.append((ngettext("take %(count)d action", "take %(count)d actions", count), count))
    elif count:
        parts.append((ngettext("take %(count)d other action", "take %(count)d other actions", count), count))
    if repeated:
        words = ngettext(
            "take %(count)d action for each item", "take %(count)d actions for each item", repeated
        )
        parts.append((words, repeated))
    said = [str(words) % {"count": count} for words, count in parts]
    if len(said) < 2:
        return "".join(said)
    return _("%(others)s and %(last)s") % {"others": _(", ").join(said[:-1]), "last": said[-1]}
