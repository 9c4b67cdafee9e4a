"""Finds where the tenant falls short of what a definition needs. Several rules report the results."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from agent_platform.resources import KINDS, Part, Reference, ResourceKind
from manifest.schemas import DryRunOutcome
from workflows.analysis.needs import references_of, references_of_step, references_of_trigger
from workflows.analysis.outline import Visit
from workflows.dsl.findings import Severity, Suggester
from workflows.dsl.graph import Node
from workflows.dsl.nodetypes import ToolUse
from workflows.dsl.paths import Path
from workflows.rules.subject import Fault, Site, Subject, shared

_UNFORESEEN = object()


class Shortfall(NamedTuple):
    """A reason why a resource cannot serve a reference to it."""

    cause: str
    fix: str
    place: Path = ()
    """The place of the part that is missing. It is empty if the fault lies with the whole."""
    is_missing: bool = False
    """True if the named resource does not exist."""
    is_indirect: bool = False
    """True if the fault lies with another resource, which the one that is named needs."""
    is_tolerable: bool = False
    """True if the step can still work."""


class Mention(NamedTuple):
    """A reference in the definition or in one of its sub-workflows."""

    site: Site | None
    """None for the trigger."""
    reference: Reference
    use: ToolUse | None = None
    """The call of a tool that it belongs to."""

    def fault(self, shortfall: Shortfall) -> Fault:
        """Return the shortfall as a rule's fault, at this reference or at its part that is missing."""
        place = shortfall.place or self.reference.place
        severity: Severity | None = "WARNING" if shortfall.is_tolerable or self.reference.optional else None
        if self.site is None:
            return Fault(None, f"{_('Trigger')}: {shortfall.cause}", shortfall.fix, place, severity)
        name, keys = self.site.name, place[len(self.site.node.place) :]
        if self.use and self.use.is_undo:
            name = _("%(name)s (its undo)") % {"name": name}
        return Fault.at(self.site, f"{name}: {shortfall.cause}", shortfall.fix, *keys, severity=severity)


@shared
def mentions(subject: Subject) -> list[Mention]:
    """Return every reference of the definition and of its sub-workflows."""
    found = [Mention(None, reference) for reference in references_of_trigger(subject.graph)]
    for site in subject.sites:
        found += [
            Mention(site, reference, use) for reference, use in references_of(site.node, subject.catalog)
        ]
    return found


@shared
def shortfalls(subject: Subject) -> list[tuple[Mention, Visit | None, Shortfall]]:
    """Return each shortfall, with the first step at which it holds whichever earlier steps have run."""
    (steps, judge), found = _steps_and_judge(subject), []
    for mention in mentions(subject):
        reference = mention.reference
        if not _needs_judging(subject, reference):
            continue
        for visit in steps.of(mention):
            if lacking := judge.in_all_of(steps.possible_rows(reference, visit), reference):
                found += [(mention, visit, each) for each in lacking]
                break
    return found


def missing_part(subject: Subject, reference: Reference, visit: Visit | None, part: Part) -> Shortfall | None:
    """Return a shortfall if the resource is there, and lacks this part whichever steps ran before `visit`."""
    steps, judge = _steps_and_judge(subject)
    found = judge.in_all_of(steps.possible_rows(reference, visit), reference._replace(parts=(part,)))
    return next((each for each in found if each.place), None)


@shared
def _steps_and_judge(subject: Subject) -> tuple["_Steps", "_Judge"]:
    steps = _Steps(subject)
    return steps, _Judge(subject, steps)


def _needs_judging(subject: Subject, reference: Reference) -> bool:
    """Return False where nothing can be said, or the reference's own rule says all that there is."""
    if reference.checked_by == "V1":
        tool = subject.catalog.declared(str(reference.name))
        return tool is not None and not tool.is_built_in
    return reference.must_exist and not (reference.templated or reference.checked_by == "V10")


class _Steps:
    """Knows the rows that a step may find, as earlier steps may have made or changed them."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._visits: dict[Node, list[Visit]] = defaultdict(list)
        # Sets of steps, by the key of the resource that they make or change. None stands for any name.
        self._writers: dict[tuple[str, Any], int] = defaultdict(int)
        self._makers = 0
        altering = {site.node for site, reference, _use in mentions(subject) if site and reference.alters}
        for visit in subject.outlined.visits:
            node = visit.node.call_of or visit.node
            self._visits[node].append(visit)
            if not (node in altering and visit.call) or visit.call.undoes:
                continue
            for reference in references_of_step(visit.call):
                if reference.alters:
                    self._writers[self._key(reference)] |= visit.bit
                    self._makers |= visit.bit if reference.makes else 0
        # What the nodes outside the outline make or change, such as those that are not connected yet.
        self._altered_outside = {
            self._key(reference)
            for site, reference, _use in mentions(subject)
            if site and reference.alters and site.node not in self._visits
        }

    def of(self, mention: Mention) -> list[Visit] | list[None]:
        """Return the steps that act on the mention, or None alone if the outline has none."""
        visits, use = self._visits[mention.site.node] if mention.site else [], mention.use
        if use and not use.offered:
            visits = [each for each in visits if each.call and bool(each.call.undoes) == use.is_undo]
            # A step that makes several calls is outlined with only one of them.
            visits = [each for each in visits if each.call and each.call.name == use.tool] or visits
        return visits or [None]

    def writers_of(self, reference: Reference) -> int:
        """Return the set of steps that may make or change the resource."""
        return self._writers[self._key(reference)] | self._writers[reference.kind, None]

    def possible_rows(self, reference: Reference, visit: Visit | None) -> Iterator[Any]:
        """Yield the row as each earlier step would leave it, the last step first, and then as it is stored.

        None is a row that is missing, and `_UNFORESEEN` one of which a dry run cannot tell.
        """
        kind, key = KINDS[reference.kind], self._key(reference)
        writers = self.writers_of(reference)
        if visit:
            writers &= visit.may_follow
        elif reference.place[0] == "trigger":
            writers = 0
        elif not self._altered_outside.isdisjoint([key, (reference.kind, None)]):
            yield _UNFORESEEN
        stored = self._subject.inventory.find(kind.name, reference.name)
        if stored is None and not writers & self._makers:
            writers = 0
        while writers:
            writer = self._subject.outlined.visits[writers.bit_length() - 1]
            writers ^= writer.bit
            dry_run = self._subject.preview.analysis.dry_runs.get(writer)
            made = dry_run.made if dry_run and dry_run.outcome is DryRunOutcome.PASSED else {}
            # A name that is a template in the definition may be one that the dry run could predict.
            is_about_another = any(each == kind.singular for each, _name in made)
            if (kind.singular, key[1]) in made:
                yield made[kind.singular, key[1]]
            elif self._writers[key] & writer.bit or not is_about_another:
                yield _UNFORESEEN
        yield stored

    def _key(self, reference: Reference) -> tuple[str, Any]:
        kind, name = KINDS[reference.kind], None if reference.templated else reference.name
        row = self._subject.inventory.find(kind.name, name) if isinstance(name, int) else None
        return kind.key_of(name if row is None else kind.name_of(row))


class _Judge:
    """Compares rows with what references ask of them. It names only what the author may know of."""

    def __init__(self, subject: Subject, steps: _Steps) -> None:
        self._subject, self._inventory, self._steps = subject, subject.inventory, steps
        self._suggest = Suggester()
        self._names = cache(self._known_names)
        self._verdicts: dict[tuple[int, Reference], Shortfall | None] = {}

    def in_all_of(self, rows: Iterable[Any], reference: Reference) -> list[Shortfall]:
        """Return the shortfalls of the first row, if each of the other rows would fail the reference too."""
        kept: list[Shortfall] | None = None
        for row in rows:
            found = [] if row is _UNFORESEEN else self._shortfalls(row, reference)
            if kept is None:
                kept = found
            elif all(each.place or each.is_tolerable for each in found):
                kept = [each for each in kept if any(each.place == other.place for other in found)]
            if not kept:
                break
        return kept or []

    def _shortfalls(self, row: Any, reference: Reference) -> list[Shortfall]:
        whole = self._of_whole(row, reference)
        if row is None or not reference.parts or (whole and not whole.is_indirect):
            return [whole] if whole else []
        return [*filter(None, [whole]), *self._of_parts(row, reference)]

    def _of_whole(self, row: Any, reference: Reference) -> Shortfall | None:
        key = id(row), reference._replace(place=(), parts=())
        if key not in self._verdicts:
            self._verdicts[key] = None  # Resources may need one another in a circle.
            self._verdicts[key] = self._missing(reference) if row is None else self._unusable(row, reference)
        return self._verdicts[key]

    def _missing(self, reference: Reference) -> Shortfall | None:
        kind, name = KINDS[reference.kind], reference.name
        if name is None:
            rows = self._inventory.rows(kind.name)
            if any(kind.why_unusable(row, reference, self._inventory) is None for row in rows):
                return None
        # Only a custom tool has a row.
        elif kind.name == "tools" and self._subject.catalog.get(str(name)):
            return None
        cause, fix = kind.why_missing(name[:100] if isinstance(name, str) else name)
        if name in (known := self._names(kind.name)):
            fix = _("Put the step that makes it before this one.")
        elif isinstance(name, str) and known:
            cause = f"{cause} {self._suggest(name, known)}"
        return Shortfall(cause, fix, is_missing=True)

    def _unusable(self, row: Any, reference: Reference) -> Shortfall | None:
        if reference.action != "use":
            return None
        kind = KINDS[reference.kind]
        lead = _("The %(kind)s %(name)s cannot be used here.") % {
            "kind": kind.label,
            "name": kind.name_of(row),
        }
        if why := kind.why_unusable(row, reference, self._inventory):
            return Shortfall(*why) if self._may_know(kind, row) else Shortfall(lead, _ask_why())
        # A need that is required counts for more than one that is optional.
        for need in sorted(kind.needs(row), key=lambda each: each.optional):
            other = KINDS[need.kind]
            needed = self._inventory.find(other.name, need.name)
            if self._steps.writers_of(need) or not (inner := self._of_whole(needed, need)):
                continue
            if is_tolerable := need.optional or inner.is_tolerable:
                names = {"kind": kind.label, "name": kind.name_of(row)}
                lead = _("The %(kind)s %(name)s lacks something, and may not work as meant.") % names
            is_shown = self._may_know(kind, row) and self._may_know(other, needed)
            cause, fix = (f"{lead} {inner.cause}", inner.fix) if is_shown else (lead, _ask_why())
            return Shortfall(cause, fix, is_indirect=True, is_tolerable=is_tolerable)
        return None

    def _of_parts(self, row: Any, reference: Reference) -> Iterator[Shortfall]:
        kind = KINDS[reference.kind]
        if (parts := kind.parts(row, reference)) is None:
            return
        offered = parts if self._may_know(kind, row) else ()
        for part in reference.parts:
            if part.name not in parts:
                cause = kind.no_such_part(row, part.name[:100])
                yield Shortfall(cause, self._suggest(part.name, offered), part.place)

    def _may_know(self, kind: ResourceKind[Any], row: Any) -> bool:
        identity = self._subject.identity
        return kind.may_list(identity) or (row is not None and kind.is_listed(identity, row))

    def _known_names(self, kind_name: str) -> set[str]:
        """Return the names that the author may know of, with those that the definition makes."""
        kind, references = KINDS[kind_name], (each.reference for each in mentions(self._subject))
        made = (each for each in references if each.kind == kind_name and each.makes and not each.templated)
        return {*map(kind.name_of, kind.known_to(self._subject.identity)), *(str(each.name) for each in made)}


def _ask_why() -> str:
    return _("Ask an administrator, who can see what is wrong with it.")
