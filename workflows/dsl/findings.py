from dataclasses import dataclass
from typing import Literal

from workflows.dsl.paths import Path

Severity = Literal["ERROR", "WARNING"]


@dataclass(frozen=True, slots=True)
class Finding:
    """Something wrong with a definition, worded so that a person or a model can act on it alone."""

    rule: str
    path: Path
    message: str
    fix: str
    node_id: str | None = None
    severity: Severity = "ERROR"
