"""The state, as one branch or item sees it: what there was at the fork, and its own writes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _
from workflows.dsl import paths
from workflows.dsl.graph import Graph
from workflows.dsl.paths import MISSING
from workflows.interpreter.row_origins import Origin, blend


@dataclass(slots=True)
class _Growing:
    """An `append` or `merge` variable with writes that nobody has read yet.

    Building its value only when it is read keeps a long loop of writes linear, and building it afresh
    leaves every value that was ever read unchanged.
    """

    base: Any
    additions: list[Any] = field(default_factory=list)


class Scope(Mapping[str, Any]):
    __slots__ = ("_locals", "_merges", "_origins", "_parent", "_values", "_written")

    def __init__(
        self, values: dict[str, Any], merges: Mapping[str, str], parent: "Scope | None" = None
    ) -> None:
        self._values = dict(values)
        self._merges = merges
        self._parent = parent
        self._locals = frozenset(values) if parent is not None else frozenset()
        self._written: dict[str, list[Any]] = {}
        self._origins: dict[str, Origin] = {}

    @classmethod
    def initial(cls, graph: Graph, state: dict[str, Any]) -> "Scope":
        return cls(state, {key: v.merge for key, v in graph.variables.items() if v.merge != "replace"})

    def fork(self, locals_: dict[str, Any]) -> "Scope":
        """Return a child's scope. Its locals, such as the item, never come back at the join."""
        return Scope(locals_, self._merges, self)

    def join(self, child: "Scope") -> None:
        """Apply a child's writes. A sub-workflow's scope is no fork of this one, and gives nothing."""
        if child._parent is self:
            for key, values in child._written.items():
                for value in values:
                    self._write(key, value)
                if key in child._origins:
                    self.set_origin(key, child._origins[key])

    def origin(self, key: str) -> Origin:
        """Return the reads of rows that a variable's value derives from."""
        own = self._origins.get(key)
        if self._parent is None or (key in self._values and self._merge_of(key) is None):
            return own
        return blend([own, self._parent.origin(key)]) if own else self._parent.origin(key)

    def set_origin(self, key: str, origin: Origin) -> None:
        """Set the origin of the value that has just been written to a variable."""
        if origin:
            self._origins[key] = blend([self._origins.get(key), origin]) if self._merge_of(key) else origin

    def copy(self) -> "Scope":
        """Return a copy that later writes leave as it is, for `restore`."""
        other = Scope({}, self._merges)
        other.restore(self)
        return other

    def restore(self, earlier: "Scope") -> None:
        self._values = {
            key: _Growing(value.base, list(value.additions)) if isinstance(value, _Growing) else value
            for key, value in earlier._values.items()
        }
        self._written = {key: list(values) for key, values in earlier._written.items()}
        self._origins = dict(earlier._origins)

    def check(self, writes: Mapping[str, Any]) -> None:
        for key, value in writes.items():
            if self._merge_of(key) == "merge" and not isinstance(value, dict):
                raise PlatformError(
                    "WORKFLOW_MERGE_INVALID",
                    _("%(key)s merges objects key by key, and this step writes %(value)s to it.")
                    % {"key": key, "value": paths.describe(value)},
                )

    def write(self, writes: Mapping[str, Any]) -> None:
        for key, value in writes.items():
            self._write(key, value)

    def discard(self, key: str) -> None:
        self._values.pop(key, None)
        self._written.pop(key, None)

    def _merge_of(self, key: str) -> str | None:
        return None if key in self._locals else self._merges.get(key)

    def _write(self, key: str, value: Any) -> None:
        merge = self._merge_of(key)
        if merge is None:
            self._values[key] = value
            self._origins.pop(key, None)
        else:
            growing = self._values.get(key, MISSING)
            if not isinstance(growing, _Growing):
                growing = self._values[key] = _Growing(growing)
            growing.additions.append(value)
        if self._parent is None or key in self._locals:
            return
        if merge is None:
            self._written[key] = [value]
        else:
            self._written.setdefault(key, []).append(value)

    def __getitem__(self, key: str) -> Any:
        value = self._values.get(key, MISSING)
        if isinstance(value, _Growing):
            # Sibling steps may get here at once. Each builds the same value, and any of them may stay.
            value = self._values[key] = self._grown(key, value)
        if value is not MISSING:
            return value
        if self._parent is None:
            raise KeyError(key)
        return self._parent[key]

    def _grown(self, key: str, growing: _Growing) -> Any:
        base = self._parent.get(key) if growing.base is MISSING and self._parent is not None else growing.base
        if self._merges[key] == "append":
            return (base if isinstance(base, list) else []) + growing.additions
        merged = dict(base) if isinstance(base, dict) else {}
        for addition in growing.additions:
            merged.update(addition)
        return merged

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*(self._parent if self._parent is not None else ()), *self._values]))

    def __len__(self) -> int:
        return sum(1 for _key in self)
