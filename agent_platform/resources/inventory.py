"""Looks up a tenant's resources by name or id."""

from collections.abc import Sequence
from typing import Any

from agent_platform.resources.kinds import KINDS


class Inventory:
    """Finds a tenant's resources, regardless of permissions. Each kind is read once, when first needed."""

    def __init__(self, tenant_id: int, planned: Sequence[Any] = ()) -> None:
        """`planned` has rows as an edit would leave them. Each stands in for the stored one with its id."""
        self.tenant_id, self.planned = tenant_id, planned
        self._rows: dict[str, list[Any]] = {}
        self._indexes: dict[str, dict[int | str, Any]] = {}

    def rows(self, kind: str) -> list[Any]:
        if kind not in self._rows:
            planned = {row.pk: row for row in self.planned if isinstance(row, KINDS[kind].model)}
            self._rows[kind] = [planned.get(row.pk, row) for row in KINDS[kind].rows(self.tenant_id)]
        return self._rows[kind]

    def find(self, kind: str, name: int | str | None) -> Any:
        """Return the row with this name or id, or None. The exact spelling wins over any other."""
        if kind not in self._indexes:
            self._indexes[kind] = self._index(kind)
        index = self._indexes[kind]
        if isinstance(name, str) and name not in index:
            name = KINDS[kind].normalize(name)
        return None if name is None else index.get(name)

    def _index(self, kind_name: str) -> dict[int | str, Any]:
        kind, rows = KINDS[kind_name], self.rows(kind_name)
        named = [(name, row) for row in reversed(rows) for name in kind.names_of(row)]
        # Where two entries have one key, the later one stays.
        return {
            **{row.pk: row for row in rows},
            **{str(row.pk): row for row in rows if kind.takes_id_as_text},
            **{kind.normalize(name): row for name, row in named},
            **dict(named),
        }
