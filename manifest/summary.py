"""The headline, the risk and the counts."""

from collections import Counter
from collections.abc import Sequence

from django.utils.functional import lazy
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from manifest.outline import Certainty
from manifest.schemas import ChangeEntry, RiskLevel
from tools.changes import ChangeKind
from tools.registry import Risk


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
    forward = [each for each in changes if not each.undoes] or changes
    certain = {_thing(each) for each in forward if each.certainty is Certainty.ALWAYS}
    repeated = {_thing(each) for each in forward if _is_repeated_action(each)}
    possible = {_thing(each) for each in forward} - certain - repeated
    one_kind = len({each.kind for each in forward}) == 1
    parts = {"will": _listed(certain, one_kind), "may": _listed(possible, one_kind, len(repeated))}
    if degraded:
        return _("Could not be fully analysed, and may change more than is listed")
    if parts["will"] and parts["may"]:
        return _("Will %(will)s, and may %(may)s") % parts
    if parts["will"]:
        return _("Will %(will)s") % parts
    return _("May %(may)s") % parts if parts["may"] else _("Changes nothing")


headline = lazy(_headline, str)


def _thing(change: ChangeEntry) -> tuple[ChangeKind, str]:
    """Two writes to one form count as one form, but two requests to one address as two."""
    return (
        change.kind,
        change.path if change.kind is ChangeKind.GENERIC_TOOL else change.target or change.path,
    )


def _is_repeated_action(change: ChangeEntry) -> bool:
    """The other kinds count what is written to, which stays the same however often."""
    return change.kind is ChangeKind.GENERIC_TOOL and change.certainty is Certainty.PER_ITEM


def _listed(things: set[tuple[ChangeKind, str]], one_kind: bool, repeated: int = 0) -> str:
    counts = Counter(kind for kind, _target in things)
    parts = [
        _deed(kind, counts[kind], one_kind) % {"count": counts[kind]} for kind in ChangeKind if counts[kind]
    ]
    if repeated:
        words = ngettext(
            "take %(count)d action for each item", "take %(count)d actions for each item", repeated
        )
        parts.append(words % {"count": repeated})
    if len(parts) < 2:
        return "".join(parts)
    return _("%(others)s and %(last)s") % {"others": _(", ").join(parts[:-1]), "last": parts[-1]}


def _deed(kind: ChangeKind, count: int, one_kind: bool) -> str:
    match kind:
        case ChangeKind.TABLE_CREATE:
            return ngettext("create %(count)d table", "create %(count)d tables", count)
        case ChangeKind.TABLE_ALTER:
            return ngettext("alter %(count)d table", "alter %(count)d tables", count)
        case ChangeKind.TABLE_REGISTER:
            return ngettext("register %(count)d set of tables", "register %(count)d sets of tables", count)
        case ChangeKind.FORM_CREATE:
            return ngettext("create %(count)d form", "create %(count)d forms", count)
        case ChangeKind.FORM_UPDATE:
            return ngettext("edit %(count)d form", "edit %(count)d forms", count)
        case ChangeKind.FORM_PUBLISH:
            return ngettext("publish %(count)d form", "publish %(count)d forms", count)
        case ChangeKind.PROCESS_DEPLOY:
            return ngettext("deploy %(count)d approval process", "deploy %(count)d approval processes", count)
        case ChangeKind.DATA_WRITE:
            return ngettext("write to %(count)d form", "write to %(count)d forms", count)
        case ChangeKind.DATA_INTERFACE:
            return ngettext("call %(count)d interface", "call %(count)d interfaces", count)
        case ChangeKind.GENERIC_TOOL if one_kind:
            return ngettext("take %(count)d action", "take %(count)d actions", count)
        case ChangeKind.GENERIC_TOOL:
            return ngettext("take %(count)d other action", "take %(count)d other actions", count)
