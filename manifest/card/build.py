"""Turns a manifest or a receipt into a card: all its words, moderated, for the page and the terminal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agent_platform import times
from agent_platform.api.schemas import Reply
from agent_platform.guards.moderation import moderate_json
from manifest.card import approvals, details, notes, tables
from manifest.card.notes import Note
from manifest.schemas import Manifest
from tools.details.values import CardTable, CardValue, Line, with_blanks, with_quotes
from tools.stored_manifest import thawed

Json = dict[str, Any]
Tone = Literal["plain", "good", "unsure", "bad", "grave"]


class Tag(NamedTuple):
    text: object
    tone: Tone = "plain"
    reason: str = ""


@dataclass(frozen=True)
class CardEntry:
    """The card's entry for one change, or for the same step's changes for several items."""

    summary: str
    risk: Tag
    terms: list[str]
    """Short phrases on which step makes the change, when, and after whose approval."""
    paths: list[str]
    """Sentences on which paths have an approval and which don't. Empty if all are alike."""
    tables: list[CardTable]
    sql: str
    verdicts: list[Tag]


@dataclass(frozen=True)
class Card:
    state: Literal["changes", "nothing", "degraded"]
    headline: str
    risk: Tag | None
    remarks: list[Tag]
    warning: Note | None
    """The note on what is not known. It comes before the changes."""
    changes: list[CardEntry]
    undos_title: str
    undos: list[CardEntry]
    notes: list[Note]


_RISKS = {
    "READ_ONLY": Tag(gettext_lazy("Read-only")),
    "LOW": Tag(gettext_lazy("Low risk")),
    "MEDIUM": Tag(gettext_lazy("Medium risk")),
    "HIGH": Tag(gettext_lazy("High risk"), "bad"),
    "IRREVERSIBLE": Tag(gettext_lazy("Irreversible"), "grave"),
}
_OUTCOMES = {
    "PASSED": Tag(gettext_lazy("Dry run passed"), "good"),
    "REJECTED": Tag(gettext_lazy("Dry run failed"), "bad"),
    "NOT_PROBED": Tag(gettext_lazy("Not probed"), "unsure"),
}
_CERTAINTIES = {
    "always": gettext_lazy("always"),
    "conditional": gettext_lazy("only in some cases"),
    "per_item": gettext_lazy("once for each item"),
    "on_failure": gettext_lazy("only after a failure"),
}
_INDEX = re.compile(r"\[\d+\]")


def card(given: Manifest | Json) -> Card:
    """Return the card of a manifest, which may be one that a gate has frozen."""
    manifest = moderate_json(
        given.model_dump(by_alias=True) if isinstance(given, Manifest) else thawed(given)
    )
    entries = [(alike[0]["undoes"], _planned(alike, manifest)) for alike in _grouped(manifest["changes"])]
    return Card(
        state="degraded" if manifest["degraded"] else "changes" if entries else "nothing",
        headline=manifest["headline"],
        risk=_RISKS[manifest["riskLevel"]],
        remarks=list(_remarks(manifest)),
        warning=notes.unresolved(manifest),
        changes=[entry for undoes, entry in entries if not undoes],
        undos_title=_("If the run is undone"),
        undos=[entry for undoes, entry in entries if undoes],
        notes=notes.of(manifest),
    )


def receipt_card(given: Reply) -> Card:
    receipt = moderate_json(given.model_dump(by_alias=True))
    entries = [
        (alike[0]["undoes"], _entry(alike, [_time(alike)], [])) for alike in _grouped(receipt["changes"])
    ]
    counts = {"shown": len(receipt["changes"]), "total": receipt["total"]}
    partial = [Tag(_("%(shown)d of its %(total)d writes are shown here.") % counts)]
    doubts = receipt["inDoubt"]
    return Card(
        state="degraded" if doubts else "changes" if receipt["total"] else "nothing",
        headline=_("%(made)s for certain") % {"made": receipt["headline"]} if doubts else receipt["headline"],
        risk=None,
        remarks=partial if counts["shown"] < counts["total"] else [],
        warning=Note(_("These writes may or may not have happened"), doubts) if doubts else None,
        changes=[entry for undoes, entry in entries if not undoes],
        undos_title=_("What was undone"),
        undos=[entry for undoes, entry in entries if undoes],
        notes=[],
    )


def _remarks(manifest: Json) -> Iterator[Tag]:
    changes = manifest["changes"]
    if manifest["degraded"]:
        yield Tag(_("Take it that anything may change."), "bad")
    elif not changes:
        count = manifest["stats"].get("readOnlyTools", 0)
        reads = ngettext("%(count)d tool call only reads.", "%(count)d tool calls only read.", count)
        looked = _("No step after this one writes.") if manifest["scope"] else _("Every step was looked at.")
        yield Tag(f"{looked} {reads % {'count': count}}" if count else looked)
    if count := sum(_outcome(change) == "REJECTED" for change in changes):
        failed = ngettext(
            "%(count)d change fails its dry run.", "%(count)d changes fail their dry run.", count
        )
        yield Tag(failed % {"count": count}, "bad")
    if count := manifest["scope"] and manifest["scope"]["earlierUndos"]:
        undone = ngettext(
            "If the run is undone, so is %(count)d step that has run already.",
            "If the run is undone, so are %(count)d steps that have run already.",
            count,
        )
        yield Tag(undone % {"count": count}, "unsure")
    if count := manifest["scope"] and manifest["scope"]["hiddenChanges"]:
        hidden = ngettext(
            "%(count)d other change of this workflow cannot follow from here, and is not shown.",
            "%(count)d other changes of this workflow cannot follow from here, and are not shown.",
            count,
        )
        yield Tag(hidden % {"count": count})


def _outcome(change: Json) -> str | None:
    return change["dryRun"] and change["dryRun"]["outcome"]


def _grouped(changes: list[Json]) -> Iterator[list[Json]]:
    """Yield the changes in groups: a step's for several items go together, unless one fares differently."""
    groups = defaultdict(list)
    for number, change in enumerate(changes):
        change["shown"] = detail = details.draw(change)
        alone = detail.tables or detail.statements or change["conflict"]
        paths = _INDEX.sub("", str([change["path"], change["gatedBy"], change.get("approvalPaths")]))
        terms = (
            change.get(key) for key in ("tool", "riskLevel", "reversible", "certainty", "repeats", "undone")
        )
        groups[number if alone else (paths, _outcome(change), *terms)].append(change)
    yield from groups.values()


def _planned(alike: list[Json], manifest: Json) -> CardEntry:
    return _entry(alike, list(_planned_terms(alike[0], manifest)), approvals.by_path(alike[0], manifest))


def _entry(alike: list[Json], terms: list[str], paths: list[str]) -> CardEntry:
    first, count = alike[0], len(alike)
    summaries, reasons = set(map(_summary, alike)), set(map(_reason, alike))
    summary, shown = _summary(first), tables.of_one(first["shown"].lines) + first["shown"].tables
    if count > 1:
        words = _("%(summary)s, %(count)d times") if len(summaries) == 1 else _("%(step)s: %(count)d changes")
        summary = words % {"summary": summary, "step": first["nodeName"], "count": count}
        items = []
        for change in alike:
            lines = [Line(_("Change"), CardValue(_summary(change)))] if len(summaries) > 1 else []
            lines += change["shown"].lines
            lines += [Line(_("Dry run"), CardValue(_reason(change)))] if len(reasons) > 1 else []
            items.append((change["path"].rpartition("/")[0], lines))
        shown = tables.of_many(items)
    # A step without a name goes by its place.
    place = first["path"].replace("[*]", "") if count == 1 else first["nodeId"]
    step = _("Step “%(name)s”") % {
        "name": place if first["nodeName"] == first["nodeId"] else first["nodeName"]
    }
    verdicts = list(_verdicts(first, _reason(first) if len(reasons) == 1 else ""))
    terms = terms if first["undoes"] else [step, *terms]
    sql = "\n".join(f"{statement};" for statement in first["shown"].statements)
    return CardEntry(summary, _RISKS[first["riskLevel"]], terms, paths, shown, sql, verdicts)


def _summary(change: Json) -> str:
    # In a receipt, which has no dry runs, braces are what was really written.
    return with_blanks(change["summary"]) if change["dryRun"] else change["summary"]


def _reason(change: Json) -> str:
    return with_quotes(with_blanks((change["dryRun"] or {}).get("reason") or ""))


def _verdicts(change: Json, reason: str) -> Iterator[Tag]:
    conflict = change["conflict"] and change["conflict"]["message"]
    if outcome := _outcome(change):
        yield _OUTCOMES[outcome]._replace(reason="" if reason == conflict else reason)
    if conflict:
        yield Tag(_("Conflict"), "bad", conflict)
    if change.get("undone"):
        yield Tag(_("Undone afterwards"))


def _planned_terms(change: Json, manifest: Json) -> Iterator[str]:
    if change["undoes"]:
        return
    certainty, count = change["certainty"], change["repeats"]
    # "Always" means that every path leads to it, which reads wrongly where a rejection can still stop it.
    is_gated = change["gatedBy"] or approvals.is_gated_on_some_paths(change, manifest)
    if not ((certainty == "always" and is_gated) or (certainty == "per_item" and count is not None)):
        yield str(_CERTAINTIES[certainty])
    if count is not None:
        yield ngettext("for %(count)d item", "for each of %(count)d items", count) % {"count": count}
    yield approvals.term(change, manifest)
    if not change["reversible"]:
        yield _("cannot be undone")


def _time(alike: list[Json]) -> str:
    first, last = (times.shown(change["time"]) for change in (alike[0], alike[-1]))
    return first if first == last else _("%(first)s to %(last)s") % {"first": first, "last": last}
