"""The part of the prompt that is the same for everyone: the guide, the registries and the examples."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, get_args

from agent_platform.guards import fence, jsontext
from planner.draft_validation import USER_OWNED_KEYS
from planner.prompt.signatures import Signatures, one_line
from tools.records.forms.widgets import WIDGETS
from tools.records.tables.specs import TypeName
from workflows.dsl.document import NodeSpec, Settings, Variable
from workflows.dsl.fields import Model
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.triggers.base import Trigger, registered

_FOLDER = Path(__file__).parent


@cache
def text() -> str:
    signatures = Signatures()
    document = [
        f"Variable: {signatures.of(Variable.model_json_schema())}",
        f"Node: {signatures.of(NodeSpec.model_json_schema(), without=USER_OWNED_KEYS)}",
        f"Settings: {signatures.of(Settings.model_json_schema())}",
    ]
    triggers = {kind.short_name(): kind for kind in registered()}
    guide = Template((_FOLDER / "guide.md").read_text(encoding="utf-8")).safe_substitute(
        widgets=_widgets(),
        document="\n".join(document),
        nodes=_types(signatures, NODE_TYPES),
        attended=" or ".join(name for name, kind in triggers.items() if not kind.headless),
        payloads="\n".join(f"- {name}: {_payload(signatures, kind)}" for name, kind in triggers.items()),
        triggers=_types(signatures, triggers, "secret", "inputVar"),
        examples="\n\n".join(
            f"Request: {example['request']}\n{jsontext.dumps(example['reply'])}" for example in examples()
        ),
    )
    return f"{guide}\n{fence.INSTRUCTION}"


def examples() -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(_FOLDER.glob("examples/*.json"))]


def _types(signatures: Signatures, kinds: Mapping[str, type[Model]], *without: str) -> str:
    """List the types by name, since the order of registration may differ from one process to the next."""
    return "\n".join(
        f"- {name}: {one_line(kind.__doc__ or '')}\n  {signatures.of(kind.model_json_schema(), without)}"
        for name, kind in sorted(kinds.items())
    )


def _payload(signatures: Signatures, kind: type[Trigger]) -> str:
    return kind.planner_notes or signatures.of({"type": "object", **kind.payload})


def _widgets() -> str:
    by_types: dict[tuple[str, ...], list[str]] = {}
    for name, widget in WIDGETS.items():
        by_types.setdefault(tuple(widget.column_types), []).append(name)
    return "; ".join(
        f"{', '.join(names)} for {'any' if types == get_args(TypeName) else ', '.join(types)}"
        for types, names in by_types.items()
    )
