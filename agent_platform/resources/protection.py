"""Refuses to delete or break a resource that something needs.

An edit is judged by its outcome: the dependants' faults are listed before and after it, in its transaction,
and it is refused if there is a new one. So what was broken already never stands in the way.

Lock order: the rows that change, then `lock_dependencies`.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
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


class InUseError(PlatformError):
    """The refusal of a deletion or an edit, with the list of what it would break."""

    def __init__(self, code: str, summary: str, used_by: UsedBy) -> None:
        ways_out = _first_few(each.way_out for each in used_by.entries)
        if used_by.hidden:
            ways_out.append(_("An administrator can see the whole list."))
        self.summary, self.used_by, self.fix = summary, used_by, " ".join(ways_out)
        needed_by = _("Needed by: %(names)s.") % {"names": used_by}
        message = " ".join(
            [summary, needed_by, *_first_few(each.cause for each in used_by.entries), self.fix]
        )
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
            _locked(row)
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
            _("%(name)s cannot be deleted: what is in use is protected.") % {"name": listing(needed)},
            UsedBy.of(paths, _viewer(identity, tenant_id)),
        )


class Edit:
    """A change to a resource. Make it before the change is written, and `check` it afterwards."""

    def __init__(self, identity: Identity | None, row: Any, name: str) -> None:
        self._kind, self._name, self._tenant_id = _kind(row), name, row.tenant_id
        self._viewer = _viewer(identity, self._tenant_id)
        lock_dependencies(self._tenant_id)
        self._graph = graph = DependencyGraph(self._tenant_id)
        needs = list(graph.needs_of([(self._kind.name, row.pk)]))
        # A workflow that redesigns the resource would otherwise be refused its own steps.
        designers = {dependant for dependant, reference in needs if reference.alters}
        self._needs = [need for need in needs if need[0] not in designers]
        self._paths = graph.with_indirect(dependant for dependant, _reference in self._needs)
        self._before = self._faults(graph.inventory)

    @classmethod
    def of(cls, identity: Identity | None, row: Any) -> "Edit | None":
        """Begin the edit that saving this row will make, or return None if that cannot break anything."""
        kind = _kind(row)
        if not (row.pk and row.tenant_id and (stored := _locked(row))):
            return None
        if kind.contract_of(stored) == kind.contract_of(row):
            return None
        # Switches are never refused, so whatever they break counts as broken already.
        with transaction.atomic():
            if switched := {name: getattr(row, name) for name in kind.switches}:
                type(row).rows.of(row.tenant_id).filter(pk=row.pk).update(**switched)
            edit = cls(identity, stored, str(stored))
            transaction.set_rollback(True)
        # Rolling back to a savepoint may have let go of the lock.
        lock_dependencies(row.tenant_id)
        return edit

    def check(self) -> None:
        """Raise InUseError if the change, now written, has given a dependant a fault that it did not have."""
        inventory = Inventory(self._tenant_id)
        causes: dict[Dependant, str] = {}
        for dependant, reference in self._needs:
            old, new = resolve(self._graph.inventory, reference), resolve(inventory, reference)
            if old and new:
                schemas = self._kind.parameters(old), self._kind.parameters(new)
                for cause in changes_that_break(*schemas, [part.name for part in reference.parts]):
                    causes.setdefault(dependant, cause)
        for (dependant, place), cause in self._faults(inventory).items():
            if (dependant, place) not in self._before:
                causes.setdefault(dependant, cause)
        if causes:
            paths = {each: self._paths[each] for each in self._graph.with_indirect(causes)}
            raise InUseError(
                self._kind.in_use_code,
                _("This change to %(name)s would break what uses it.") % {"name": self._name},
                UsedBy.of(paths, self._viewer, causes),
            )

    def _faults(self, inventory: Inventory) -> dict[tuple[Dependant, Hashable], str]:
        faults: dict[tuple[Dependant, Hashable], str] = {
            (dependant, (reference, key)): cause
            for dependant, reference in self._needs
            for key, cause in _reference_faults(inventory, reference)
        }
        for dependant in self._paths:
            faults |= {(dependant, place): cause for place, cause in dependant.errors(inventory).items()}
        return faults


@contextmanager
def saving(identity: Identity | None, row: Any) -> Iterator[None]:
    """Save an edited resource in this block, which is a transaction. Raise if it breaks a dependant."""
    with transaction.atomic():
        edit = Edit.of(identity, row)
        yield
        if edit:
            edit.check()


def contracts_of(tenant_id: int, references: Iterable[Reference]) -> Mapping[Reference, Any]:
    """Return a value that changes whenever one of these resources is deleted, or edited in a checked way."""
    inventory = Inventory(tenant_id)
    rows = {reference: resolve(inventory, reference) for reference in references}
    return {each: row and (row.pk, KINDS[each.kind].contract_of(row)) for each, row in rows.items()}


def _reference_faults(inventory: Inventory, reference: Reference) -> Iterator[tuple[Hashable, str]]:
    """Yield what keeps a reference from working, each with a key that a rename of the row leaves the same."""
    kind, row = KINDS[reference.kind], resolve(inventory, reference)
    if row is None:
        message = _("It would find no %(kind)s “%(name)s”.")
        if reference.name is None:
            message = _("It would have no default %(kind)s.")
        yield "missing", message % {"kind": kind.label, "name": reference.name}
        return
    if reference.action == "use" and (unusable := kind.why_unusable(row, reference, inventory)):
        cause, fix = unusable
        yield fix, cause
    if (known := kind.parts(row, reference)) is not None:
        for part in reference.parts:
            if part.name not in known:
                yield part, kind.no_such_part(row, part.name)


def _kind(row: Any) -> ResourceKind[Any]:
    if kind := kind_of(type(row)):
        return kind
    raise TypeError(f"{type(row).__name__} is not the model of a kind of resource.")


def _locked(row: Any) -> Any:
    """Lock the row, and return it as the database has it."""
    return type(row).rows.of(row.tenant_id).select_for_update().filter(pk=row.pk).first()


def _viewer(identity: Identity | None, tenant_id: int) -> Identity | None:
    """Return the identity if it is in this tenant. A superuser edits other tenants' members too."""
    return identity if identity and identity.tenant_id == tenant_id else None


def _first_few(sentences: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, sentences)))[:MAX_SENTENCES]
