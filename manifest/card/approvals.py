"""Words the approval that a change needs, for the card."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _

Json = dict[str, Any]


def term(change: Json, manifest: Json) -> str:
    """Return the few words about approval that stand beside the change's step."""
    if change["gatedBy"]:
        if change["gatedBy"] == [_here(manifest)]:
            return _("once this is approved")
        return _("once approved at %(gates)s") % {"gates": _names(change["gatedBy"], manifest)}
    if is_gated_on_some_paths(change, manifest):
        return _("needs approval on some paths only")
    return _("may happen even if this is rejected") if _is_at_gate(manifest) else _("needs no approval")


def is_gated_on_some_paths(change: Json, manifest: Json) -> bool:
    """Tell whether only some paths to a change are gated. A gate's own card speaks only of that gate."""
    return bool(_paths(change)) and not _is_at_gate(manifest)


def by_path(change: Json, manifest: Json) -> list[str]:
    """Return a sentence for each gate and one for the ungated paths, if a change has paths of both sorts."""
    by_gates = defaultdict(list)
    for path in _paths(change):
        by_gates[_names(path["gatedBy"], manifest)].append(path["turns"])
    sentences = []
    for gates, paths in by_gates.items():
        if all(paths):
            when = _(", or ").join(dict.fromkeys(map(_when, paths)))
        else:
            when = _("on some paths") if gates else _("on every other path")
        words = _("Once approved at %(gates)s: %(when)s.") if gates else _("With no approval: %(when)s.")
        sentences.append(words % {"gates": gates, "when": when})
    return sentences


def _paths(change: Json) -> list[Json]:
    # A manifest that a gate stored may lack the key.
    return list(change.get("approvalPaths", ()))


def _is_at_gate(manifest: Json) -> bool:
    return any(gate["path"] == _here(manifest) for gate in manifest["approvals"])


def _here(manifest: Json) -> str | None:
    return manifest["scope"] and manifest["scope"]["path"]


def _names(paths: list[str], manifest: Json) -> str:
    gates = {gate["path"]: gate["nodeName"] for gate in manifest["approvals"]} if paths else {}
    return _(" or ").join(f"“{name}”" for name in dict.fromkeys(gates.get(path, path) for path in paths))


def _when(turns: list[Json]) -> str:
    words = {
        "route": _("“%(nodeName)s” takes the route “%(route)s”"),
        "otherwise": _("“%(nodeName)s” takes none of its routes"),
        "success": _("“%(nodeName)s” succeeds"),
        "failure": _("“%(nodeName)s” fails"),
    }
    return _("when %(turns)s") % {"turns": _(" and ").join(words[turn["exit"]] % turn for turn in turns)}
