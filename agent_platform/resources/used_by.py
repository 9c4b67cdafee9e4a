"""Finds what uses a resource, directly or through others, and names it as far as a member may know."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agent_platform.errors import listing
from agent_platform.i18n import joined
from agent_platform.resources.dependants import Dependant
from agent_platform.resources.inventory import Inventory
from agent_platform.resources.kinds import KINDS
from agent_platform.resources.references import Reference
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User

Key = tuple[str, int | str | None]
"""A kind's name with a row's id, or with a name that no row has, such as a built-in tool's."""

Paths = dict[Dependant, Dependant | None]
"""Dependants, each with the one through which it uses the resource, or None if it does so itself."""


def resolve(inventory: Inventory, reference: Reference, without: Collection[Key] = ()) -> Any:
    """Return the row that a reference means, or None. A default is the first usable row not in `without`."""
    if reference.name is not None:
        return inventory.find(reference.kind, reference.name)
    kind = KINDS[reference.kind]
    rows = (row for row in inventory.rows(kind.name) if (kind.name, row.pk) not in without)
    return next((row for row in rows if not kind.why_unusable(row, reference, inventory)), None)


class DependencyGraph:
    """All of a tenant's dependants as they are now, indexed by the resources that they use."""

    def __init__(self, tenant_id: int) -> None:
        self.inventory = inventory = Inventory(tenant_id)
        self.dependants = [each for kind in KINDS.values() for each in kind.dependants(inventory)]
        self._needs: dict[Key, list[tuple[Dependant, Reference]]] = defaultdict(list)
        self._other_uses: dict[Key, list[Dependant]] = defaultdict(list)
        roles = defaultdict(list)
        for user_id, role_id in (
            User.rows.of(tenant_id).filter(roles__isnull=False).values_list("pk", "roles")
        ):
            roles[user_id].append(("roles", role_id))
        for dependant in self.dependants:
            for reference in dependant.needs:
                self._needs[self._key(reference)].append((dependant, reference))
            runs_as = (key for pk in dependant.runs_as for key in [("members", pk), *roles[pk]])
            for key in *map(self._key, dependant.has_copy_of), *runs_as:
                self._other_uses[key].append(dependant)

    def _key(self, reference: Reference) -> Key:
        row = resolve(self.inventory, reference)
        return reference.kind, row.pk if row else reference.name

    def needs_of(self, keys: Collection[Key]) -> Iterator[tuple[Dependant, Reference]]:
        """Yield each reference by which something else needs one of these resources."""
        for key in keys:
            yield from (need for need in self._needs[key] if _key_of(need[0]) not in keys)

    def users_of(self, keys: Collection[Key]) -> Paths:
        """Return all that uses these resources, whether or not it would fail without them."""
        others: Paths = {dependant: None for key in keys for dependant in self._other_uses[key]}
        return self.with_indirect(dependant for dependant, _reference in self.needs_of(keys)) | others

    def with_indirect(self, direct: Iterable[Dependant]) -> Paths:
        """Return these dependants and all that needs them in turn, the nearest first."""
        paths: Paths = dict.fromkeys(direct)
        queue = list(paths)
        for through in queue:
            for dependant, _reference in self.needs_of([_key_of(through)]):
                if dependant not in paths:
                    paths[dependant] = through
                    queue.append(dependant)
        return paths


def _key_of(dependant: Dependant) -> Key:
    return dependant.kind, dependant.row.pk if dependant.row else ""


class UsedByEntry(NamedTuple):
    kind: str
    label: str
    name: str
    url: str | None
    through: str
    """The resource through which it uses this one, or nothing."""
    cause: str
    """How a refused edit would break it, or nothing."""
    way_out: str
    """How to make it do without this resource. It is empty if mending another is enough."""


@dataclass(frozen=True)
class UsedBy:
    """A list of dependants as one member may see it."""

    entries: list[UsedByEntry]
    hidden: int
    """The number of further ones, whose names the member may not know."""

    @classmethod
    def of(
        cls, paths: Paths, viewer: Identity | None, causes: Mapping[Dependant, str] | None = None
    ) -> "UsedBy":
        """`viewer` is a member of the dependants' tenant, or None to name nothing."""
        urls = {each: each.url_for(viewer) if viewer else None for each in paths}
        known = {
            each
            for each, url in urls.items()
            if url or (viewer and each.row and KINDS[each.kind].is_listed(viewer, each.row))
        }
        entries: dict[tuple[str, str], UsedByEntry] = {}
        for each, through in paths.items():
            if each in known:
                route = f"{through.label} {through.name}" if through and through in known else ""
                cause = (causes or {}).get(each, "")
                entry = UsedByEntry(
                    each.kind,
                    each.label,
                    each.name,
                    urls[each],
                    route,
                    cause,
                    each.way_out if cause or not through else "",
                )
                entries.setdefault((each.kind, each.name), entry)
        hidden = {(each.kind, each.name) for each in paths} - entries.keys()
        return cls(list(entries.values()), len(hidden))

    def __bool__(self) -> bool:
        return bool(self.entries or self.hidden)

    @property
    def hidden_text(self) -> str:
        message = ngettext("%(count)d that you may not see", "%(count)d that you may not see", self.hidden)
        return message % {"count": self.hidden}

    def __str__(self) -> str:
        names = [_("%(kind)s “%(name)s”") % {"kind": each.label, "name": each.name} for each in self.entries]
        return joined([*([listing(names)] if names else []), *([self.hidden_text] if self.hidden else [])])

    def as_json(self) -> dict[str, Any]:
        entries = [
            {
                "kind": each.kind,
                "name": each.name,
                "through": each.through or None,
                "cause": each.cause or None,
            }
            for each in self.entries
        ]
        return {"usedBy": entries, "hidden": self.hidden}


def used_by(identity: Identity, kind: str, *ids: int | str) -> UsedBy:
    """List what uses these rows of a kind, for this member. A built-in tool goes by its name."""
    return UsedBy.of(DependencyGraph(identity.tenant_id).users_of({(kind, each) for each in ids}), identity)


def running_unattended(identity: Identity) -> UsedBy:
    """List the tenant's triggers and unfinished runs, for this member."""
    dependants = DependencyGraph(identity.tenant_id).dependants
    return UsedBy.of({each: None for each in dependants if each.runs_as}, identity)
