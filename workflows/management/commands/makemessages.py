"""Django's `makemessages`, extended to the designer's texts, which are not marked in the source."""

import inspect
import json
from pathlib import Path
from typing import Any

from django.core.management.commands import makemessages

from tools.registry import TOOLS
from workflows import names
from workflows.designer import node_schemas
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.triggers import TRIGGERS


class Command(makemessages.Command):
    help = f"{makemessages.Command.help} It also collects the words of node types, triggers and tools."

    def process_locale_dir(self, locale_dir: str, files: list[Any]) -> None:
        super().process_locale_dir(locale_dir, files)
        if self.domain == "django":
            entries = (
                f'\nmsgid {json.dumps(text, ensure_ascii=False)}\nmsgstr ""\n' for text in words(Path.cwd())
            )
            makemessages.write_pot_file(str(Path(locale_dir, "django.pot")), "".join(entries))


def words(root: Path) -> list[str]:
    """Return the designer's translatable texts for the node types, triggers and tools under `root`."""
    found: dict[str, str] = {}

    def note(text: str) -> str:
        return found.setdefault(text, text)

    def is_here(declared: Any) -> bool:
        path = Path(inspect.getfile(declared))
        return path.is_relative_to(root) and "site-packages" not in path.relative_to(root).parts

    if is_here(node_schemas):
        node_schemas.describe(note)
    kinds: list[Any] = [*NODE_TYPES.values(), *TRIGGERS.values()]
    for kind in filter(is_here, kinds):
        node_schemas.entry(kind, note)
    for tool in TOOLS.values():
        if is_here(tool.function):
            names.describe_tool(tool, note)
    return list(found)
