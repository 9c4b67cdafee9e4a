"""The validator's findings, and the helpers that name nodes and keys in them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from agent_platform.errors import listing, suggestion
from agent_platform.i18n import gettext as _
from agent_platform.validation import format_path
from workflows.dsl.graph import Fail, Node
from workflows.dsl.paths import Path

Severity = Literal["ERROR", "WARNING"]


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong with a definition, worded so that a person or a model can act on it alone.

    Keys, choices, node types and tools stand in backticks, which `rules.wording` replaces with titles.
    """

    rule: str
    path: Path
    message: str
    fix: str
    node_id: str | None = None
    severity: Severity = "ERROR"

    def __str__(self) -> str:
        return f"{self.message} {self.fix}"


def quoted(title: str) -> str:
    return f"“{title}”"


def node_name(node: Node) -> str:
    """Name a node as the canvas does: by its name or, without one, by its id."""
    if isinstance(node.config, Fail):
        return quoted(_("Fail the run"))
    return quoted(node.spec.name) if node.spec.name else node.id


def key_name(path: Path) -> str:
    """Name a place for a message: from its node's config on, in backticks, to be replaced by its title."""
    if path[:1] == ("nodes",) and path[2:]:
        path = path[3:] if path[2] == "config" and path[3:] else path[2:]
    return f"`{format_path(path)}`"


class Suggester:
    """Suggests near names for one definition's mistakes. That is slow, so only the first get them."""

    MAX_COMPARISONS = 20_000
    MAX_LISTED = 200

    def __init__(self) -> None:
        self._comparisons = 0

    def __call__(self, wrong: str, known: Collection[str]) -> str:
        if self._comparisons < self.MAX_COMPARISONS:
            # Long names take longer.
            self._comparisons += len(known) * (1 + min(len(wrong), 100) // 4)
            return suggestion(wrong, known)
        if not 0 < len(known) <= self.MAX_LISTED:
            return _("Check its spelling.")
        return _("Choose from: %(names)s.") % {"names": listing(known)}
