"""Refuses to delete or break a resource that something needs.

An edit is judged by its outcome. Once it is written, its dependants' faults are listed. If there are any,
they are listed again with the edit taken back in a savepoint, and only a new one refuses it. So neither what
was broken already nor what a switch stops ever stands in the way. An edit that cannot be taken back,
or that a dry run foresees, is judged before it is written, with the planned row in place of the stored one.

Lock order: the rows that change, then `lock_dependencies`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, listing
from agent_platform.resources.dependants import Dependant
from agent_platform.resources.inventory import Inventory
from agent_platform.resources.kinds import KINDS, ResourceKind, kind_of
from agent_platform.resources.parameters import changes_that_break
from agent_platform.resources.references import Reference
from agent_platform.resources.used_by import DependencyGraph, UsedBy, resolve
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import AgentConfig

MAX_SENTENCES = 5
"""The max number of causes, and of ways out, in a refusal's message."""

_FindFaults = Callable[[Inventory, Dependant, Any], Mapping[Hashable, str]]

# Validating a dependant dry-runs its own edits, and judging those in turn could go round in a circle.
_is_validating = ContextVar("is_validating_a_dependant", default=False)


class InUseError(PlatformError):
    """The refusal of a deletion or an edit, with the list of what it would break."""

    def __init__(self, code: str, summary: str, used_by: UsedBy) -> None:
        ways_out = _first_few(each.way_out for each in used_by.entries)
        if used_by.hidden:
            ways_out.append(_("An administrator can see the whole list."))
        self.summary, self.used_by, self.fix = summary, used_by, " ".join(ways_out)
        needed_by = _("Needed by: %(names)s.") % {"names": used_by}
        causes = _first_few(f"{each.name}: {each.cause}" for each in used_by.entries if each.cause)
        message = " ".join([summary, needed_by, *causes, self.fix])
        super().__init__(code, message, status=409, data=used_by.as_json())


def lock_dependencies(tenant_id: int) -> None:
    """Make publishing and the changes that are checked here take turns, until the transaction ends."""
    # Each tenant has one such row, and no foreign key to it makes other writers wait.
    list(AgentConfig.rows.of(tenant_id).select_for_update().values_list("pk"))


def check_deletable(identity: Identity | None, rows: Sequence[Any]) -> None:
    """Raise InUseError if something else needs one of these resources. Call it in the deletion's transaction.

    The error names only what `identity` may know of.
    """
    if not rows or rows[0].tenant_id is None:
        return
    tenant_id, keys = rows[0].tenant_id, dict.fromkeys((_kind(row).name, row.pk) for row in rows)
    if transaction.get_connection().in_atomic_block:
        for row in rows:
            _stored(row, lock=True)
        lock_dependencies(tenant_id)
    graph = DependencyGraph(tenant_id)
    broken = [
        (dependant, reference)
        for dependant, reference in graph.needs_of(keys)
        if reference.name is not None or not resolve(graph.inventory, reference, without=keys)
    ]
    if broken:
        needed = {str(resolve(graph.inventory, reference)) for _dependant, reference in broken}
        paths = graph.with_indirect(dependant for dependant, _reference in broken)
        raise InUseError(
            _kind(rows[0]).in_use_code,
            _("%(name)s cannot be deleted while in use.") % {"name": listing(needed)},
            UsedBy.of(paths, _viewer(identity, tenant_id)),
        )


class Edit:
    """A change to a resource. Make it before the change is written, and `check` it afterwards."""

    def __init__(
        self, identity: Identity | None, stored: Sequence[Any], name: str, *, lock: bool = True
    ) -> None:
        """`stored` has the rows that may change, as they are now. Dependants are those of the first."""
        row = stored[0]
        self._kind, self._name, self._tenant_id = _kind(row), name, row.tenant_id
        self._viewer = _viewer(identity, self._tenant_id)
        self._old_values = {each.pk: self._kind.contract_of(each) for each in stored}
        if lock:
            lock_dependencies(self._tenant_id)
        self._graph = DependencyGraph(self._tenant_id)
        needs = list(self._graph.needs_of([(self._kind.name, row.pk)]))
        # A workflow that redesigns the resource would otherwise be refused its own steps.
        designers = {dependant for dependant, reference in needs if reference.alters}
        self._needs = [need for need in needs if need[0] not in designers]
        self._paths = self._graph.with_indirect(dependant for dependant, _reference in self._needs)

    @classmethod
    def of(cls, identity: Identity | None, row: Any, *, lock: bool = True) -> "Edit | None":
        """Begin the edit that saving this row will make, or return None if that cannot break anything."""
        kind = _kind(row)
        stored = _stored(row, lock=lock) if row.pk and row.tenant_id else None
        if stored is None or kind.contract_of(stored) == kind.contract_of(row):
            return None
        return cls(identity, [stored], str(stored), lock=lock)

    def check(self, *planned: Any) -> None:
        """Raise InUseError if the change gives a dependant a fault that it did not have.

        The change has been written by now, or else `planned` has the rows as it would leave them.
        """
        after = Inventory(self._tenant_id, planned)
        causes = self._new(after, _reference_faults, self._needs) | self._broken_calls(after)
        # Validating is slow, so it is left for edits that the quick checks let through.
        if not causes and self._kind.revalidates:
            causes = self._new(after, _errors, [(dependant, None) for dependant in self._paths])
            # Findings are worded for someone with every permission, and may quote any name or row.
            if not (self._viewer and self._viewer.is_admin):
                causes = dict.fromkeys(causes, _("It would no longer pass validation."))
        if causes:
            paths = {each: self._paths[each] for each in self._graph.with_indirect(causes)}
            raise InUseError(
                self._kind.in_use_code,
                _("This change to %(name)s would break what uses it.") % {"name": self._name},
                UsedBy.of(paths, self._viewer, causes),
            )

    def _broken_calls(self, after: Inventory) -> dict[Dependant, str]:
        causes = {}
        for dependant, reference in self._needs:
            old, new = resolve(self._graph.inventory, reference), resolve(after, reference)
            if old and new:
                schemas = self._kind.parameters(old), self._kind.parameters(new)
                if cause := next(changes_that_break(*schemas, [part.name for part in reference.parts]), None):
                    causes[dependant] = cause
        return causes

    def _new(
        self, after: Inventory, find: _FindFaults, subjects: Sequence[tuple[Dependant, Any]]
    ) -> dict[Dependant, str]:
        """Return a fault of each dependant for which `find` gives one that it doesn't without the edit."""
        faulty = [(subject, faults) for subject in subjects if (faults := find(after, *subject))]
        if not faulty:
            return {}
        causes: dict[Dependant, str] = {}
        with nullcontext() if after.planned else self._taken_back():
            inventory = Inventory(self._tenant_id)
            for (dependant, reference), faults in faulty:
                before = find(inventory, dependant, reference)
                if new := [cause for place, cause in faults.items() if place not in before]:
                    causes.setdefault(dependant, new[0])
        return causes

    @contextmanager
    def _taken_back(self) -> Iterator[None]:
        rows = self._kind.model.rows.of(self._tenant_id)
        with transaction.atomic():
            for pk, values in self._old_values.items():
                rows.filter(pk=pk).update(**values)
            yield
            transaction.set_rollback(True)


@contextmanager
def saving(identity: Identity | None, row: Any) -> Iterator[None]:
    """Save an edited resource in this block, which is a transaction. Raise if it breaks a dependant."""
    with transaction.atomic():
        edit = Edit.of(identity, row)
        yield
        if edit:
            edit.check()


def check_planned(identity: Identity, row: Any) -> None:
    """Raise InUseError if storing this edited row would break a dependant. Nothing is written or locked."""
    if not _is_validating.get() and (edit := Edit.of(identity, row, lock=False)):
        edit.check(row)


def contracts_of(tenant_id: int, references: Iterable[Reference]) -> Mapping[Reference, Any]:
    """Return a value that changes whenever one of these resources is deleted, or edited in a checked way."""
    inventory = Inventory(tenant_id)
    rows = {reference: resolve(inventory, reference) for reference in references}
    return {each: row and (row.pk, KINDS[each.kind].contract_of(row)) for each, row in rows.items()}


def _reference_faults(
    inventory: Inventory, dependant: Dependant, reference: Reference
) -> dict[Hashable, str]:
    """Return what keeps a reference from working, under keys that a rename of the row leaves the same."""
    kind, row = KINDS[reference.kind], resolve(inventory, reference)
    if row is None:
        message = _("It would find no %(kind)s “%(name)s”.")
        if reference.name is None:
            message = _("It would have no default %(kind)s.")
        return {"missing": message % {"kind": kind.label, "name": reference.name}}
    faults: dict[Hashable, str] = {}
    if reference.action == "use" and (unusable := kind.why_unusable(row, reference, inventory)):
        cause, fix = unusable
        faults[fix] = cause
    if (known := kind.parts(row, reference)) is not None:
        faults |= {
            part: kind.no_such_part(row, part.name) for part in reference.parts if part.name not in known
        }
    return faults


def _errors(inventory: Inventory, dependant: Dependant, reference: None) -> Mapping[Hashable, str]:
    token = _is_validating.set(True)
    try:
        return dependant.errors(inventory)
    finally:
        _is_validating.reset(token)


def _kind(row: Any) -> ResourceKind[Any]:
    if kind := kind_of(type(row)):
        return kind
    raise TypeError(f"{type(row).__name__} is not the model of a kind of resource.")


def _stored(row: Any, *, lock: bool) -> Any:
    """Return the row as the database has it, or None."""
    rows = type(row).rows.of(row.tenant_id).filter(pk=row.pk)
    return (rows.select_for_update() if lock else rows).first()


def _viewer(identity: Identity | None, tenant_id: int) -> Identity | None:
    """Return the identity if it is in this tenant. A superuser edits other tenants' members too."""
    return identity if identity and identity.tenant_id == tenant_id else None


def _first_few(sentences: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, sentences)))[:MAX_SENTENCES]
