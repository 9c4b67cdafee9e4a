"""The registry of the kinds of resource. An app declares its own in a module named `resources`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.db import models
from django.utils.translation import gettext as _

from agent_platform.resources.dependants import Dependant
from agent_platform.resources.references import Reference
from agent_platform.tenancy.identity import Identity

if TYPE_CHECKING:
    from agent_platform.resources.inventory import Inventory

M = TypeVar("M", bound=models.Model)
Entry = dict[str, Any]


@dataclass(frozen=True)
class ArgumentSchema:
    """Marks a JSON Schema in an entry for the planner, whose prompt shows it as a short signature."""

    schema: dict[str, Any]


@dataclass(frozen=True)
class ResultSchema:
    """Marks a JSON Schema in an entry for the planner, whose prompt shows only its keys."""

    schema: dict[str, Any]


class ResourceKind(Generic[M]):
    """A kind of resource. A subclass sets `model` and `permissions`, and overrides what else differs."""

    name: ClassVar[str]
    """The word for it in `Hint(names=...)`, which is also the name of its pick list."""
    model: type[M]
    permissions: ClassVar[tuple[str, ...]]
    """A member who holds any of these may know of the rows. If there are none, every member may."""
    key: ClassVar[str] = "name"
    """The model's field by which a definition names a row."""
    ignores_case: ClassVar[bool] = False
    """Whether a name matches in any letter case, and with space around it."""
    takes_id_as_text: ClassVar[bool] = False
    """Whether text that is no row's name may be an id. A number is always an id."""
    has_default: ClassVar[bool] = False
    """Whether an empty field means the first row that is fit for use."""
    heading: ClassVar[str] = ""
    """The heading of its section in the planner's prompt. If empty, it is made from `name`."""
    contract: ClassVar[tuple[str, ...] | None] = None
    """The fields whose change could break a dependant, and so is checked. None means all but `switches`."""
    revalidates: ClassVar[bool] = True
    """Whether such a change has the dependants validated, and not only their references checked."""
    switches: ClassVar[tuple[str, ...]] = ()
    """The boolean fields that may always be turned off, whatever needs the row."""
    in_use_code: ClassVar[str] = "RESOURCE_IN_USE"
    """The error code with which a deletion or an edit is refused."""

    @property
    def label(self) -> str:
        """The word for one row, in the reader's language."""
        return str(self.model._meta.verbose_name)

    @property
    def singular(self) -> str:
        """The word for one row in stored names: those of bindings, and the keys of `Rehearsal.made`."""
        return str(self.model._meta.model_name)

    # Finding a row.

    def rows(self, tenant_id: int) -> Iterable[M]:
        """Return all of the tenant's rows, with one query. Of two that share a name, the first is meant."""
        return self.model.rows.of(tenant_id).order_by(self.key)  # type: ignore[attr-defined]

    def name_of(self, row: M) -> str:
        return str(getattr(row, self.key))

    def names_of(self, row: M) -> list[str]:
        """Return every name that leads to this row."""
        return [self.name_of(row)]

    def normalize(self, name: str) -> str:
        """Return the spelling in which names are compared."""
        return name.strip().casefold() if self.ignores_case else name

    def key_of(self, name: int | str | None) -> tuple[str, int | str | None]:
        """Return a key that is the same for every spelling of a name."""
        return self.name, self.normalize(name) if isinstance(name, str) else name

    # Listing the rows.

    def may_list(self, identity: Identity) -> bool:
        """Return whether the member holds one of `permissions`."""
        return not self.permissions or any(map(identity.can, self.permissions))

    def is_listed(self, identity: Identity, row: M) -> bool:
        """Return whether pick lists, prompts and suggestions may show this row to this member."""
        return self.may_list(identity)

    def known_to(self, identity: Identity) -> list[M]:
        """Return the rows that are listed for this member."""
        return [row for row in self.rows(identity.tenant_id) if self.is_listed(identity, row)]

    def pick_entry(self, identity: Identity, row: M) -> Entry:
        """Return what the designer gets beside the name: perhaps a title, a description, an id, a schema."""
        return {"description": getattr(row, "description", "")}

    def prompt_entry(self, identity: Identity, row: M) -> Entry:
        """Return the row's line in the planner's prompt. Keys with empty values are left out of it."""
        return {self.key: self.name_of(row), "about": getattr(row, "description", "")}

    def prompt_entries(self, identity: Identity) -> Iterable[Entry]:
        return (self.prompt_entry(identity, row) for row in self.known_to(identity))

    # Validating and pinning.

    def needs(self, row: M) -> Iterable[Reference]:
        """Return the other resources that a use of this row needs."""
        return ()

    def why_missing(self, name: int | str | None) -> tuple[str, str]:
        """Return the cause and the fix for a name that leads to no row. None is the kind's default."""
        names = {"kind": self.label, "name": name}
        if name is None:
            cause = _("There is no %(kind)s that can be used.")
        elif isinstance(name, int):
            cause = _("There is no %(kind)s with the id %(name)s.")
        else:
            cause = _("There is no %(kind)s %(name)s.")
        return cause % names, _("Name one that exists, or have it added first.")

    def why_unusable(self, row: M, reference: Reference, inventory: "Inventory") -> tuple[str, str] | None:
        """Return the cause and the fix, if the row cannot be used as the reference would use it."""
        return None

    def parts(self, row: M, reference: Reference) -> Collection[str] | None:
        """Return the names of the parts that the reference may name, or None if any will do."""
        return None

    def no_such_part(self, row: M, part: str) -> str:
        """Return the sentence that says that the row lacks this part."""
        names = {"kind": self.label, "name": self.name_of(row), "part": part}
        return _("The %(kind)s %(name)s has no field %(part)s.") % names

    def settings(self, row: M) -> Any:
        """Return, as JSON, all in the row that decides what a write does.

        If a kind overrides this, runs and gates pin it for each write that names the row.
        """
        return None

    # Protecting what uses a row.

    def dependants(self, inventory: "Inventory") -> Iterable[Dependant]:
        """Return all of this kind that uses other resources. By default that is each row that has `needs`."""
        for row in inventory.rows(self.name):
            if needs := list(self.needs(row)):
                yield Dependant(
                    self.name, self.label, self.name_of(row), self.model, needs, self.way_out(row), row
                )

    def way_out(self, row: M) -> str:
        """Return the sentence that says how to make this row do without something that it needs."""
        return _("Edit or delete the %(kind)s %(name)s first.") % {
            "kind": self.label,
            "name": self.name_of(row),
        }

    def parameters(self, row: M) -> dict[str, Any]:
        """Return the JSON Schema of the parameters that a reference's `parts` name, if the kind has any."""
        return {}

    def contract_of(self, row: M) -> dict[str, Any]:
        """Return the values of the fields in `contract`, by name."""
        fields = (each for each in row._meta.concrete_fields if not each.primary_key)
        others = (each.attname for each in fields if each.name not in self.switches)
        return {name: getattr(row, name) for name in (others if self.contract is None else self.contract)}


class _Registry(dict[str, ResourceKind[Any]]):
    def __missing__(self, name: str) -> ResourceKind[Any]:
        raise ImproperlyConfigured(
            f"The kind of resource {name} is not registered, and a Reference names it. "
            "Declare it with @resource_kind in an app's module `resources`."
        )


_kinds = _Registry()
KINDS: Mapping[str, ResourceKind[Any]] = MappingProxyType(_kinds)
PINNED_KINDS: set[str] = set()
"""The names of the kinds that declare their `settings`."""


def kind_of(model: type) -> ResourceKind[Any] | None:
    """Return the kind whose rows are this model's, if there is one."""
    return next((kind for kind in _kinds.values() if issubclass(model, kind.model)), None)


K = TypeVar("K", bound=type[ResourceKind[Any]])


def resource_kind(name: str) -> Callable[[K], K]:
    """Register a subclass of ResourceKind under the name that `Hint(names=...)` gives."""

    def register(cls: K) -> K:
        if name in _kinds:
            other = type(_kinds[name]).__module__
            raise ImproperlyConfigured(f"The kind of resource {name} is already registered by {other}.")
        if not hasattr(cls, "model") or not isinstance(getattr(cls, "permissions", None), tuple | list):
            raise ImproperlyConfigured(
                f"The kind of resource {name} must set `model`, and list in `permissions` who may know of it."
            )
        cls.name = name
        _kinds[name] = cls()
        if cls.settings is not ResourceKind.settings:
            PINNED_KINDS.add(name)
        return cls

    return register
