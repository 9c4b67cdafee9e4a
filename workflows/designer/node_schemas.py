"""Describes the node types and triggers for the designer, from the models that validate them."""

from collections.abc import Iterator
from typing import Any, get_args

from django.conf import settings
from django.utils.translation import gettext

from agent_platform.hints import Schema, Translate, fields_of, form_schema, in_words, summary
from tools.registry import TOOLS, Tool, marked_args
from workflows.designer.reply_types import (
    Contract,
    DeclaredOutput,
    FixedOutput,
    MembersSetting,
    NodeTypeEntry,
    TriggerTypeEntry,
    TypeEntry,
)
from workflows.dsl.document import NodeSpec, Settings, Variable
from workflows.dsl.fields import Writes
from workflows.dsl.nodetypes import NODE_TYPES, Group, NodeType
from workflows.dsl.triggers import TRIGGERS, TriggerType
from workflows.interpreter.flows import BlockNode

_BLANKS = {"string": str, "array": list, "object": dict}


def describe(translate: Translate = gettext) -> Contract:
    """Return the node types, the triggers and the common schemas, in the reader's language."""
    kinds = sorted(NODE_TYPES.values(), key=_place)
    return {
        "nodes": [_node(kind, translate) for kind in kinds],
        "triggers": [_trigger(TRIGGERS[name], translate) for name in sorted(TRIGGERS)],
        "node": form_schema(NodeSpec, translate),
        "variable": form_schema(Variable, translate),
        "settings": form_schema(Settings, translate),
        "publicUrl": settings.AGENT_PUBLIC_URL,
    }


def _place(kind: type[NodeType]) -> tuple[int, int, str]:
    return get_args(Group).index(kind.look.group), kind.look.order, kind.type_name


def entry(kind: type[NodeType] | type[TriggerType], translate: Translate) -> TypeEntry:
    return {
        "type": kind.type_name,
        "title": translate(kind.look.title or in_words(kind.type_name.rpartition(".")[2])),
        "description": translate(kind.look.help or summary(kind.__doc__ or "")),
        "schema": form_schema(kind, translate),
    }


def tool_title(tool: Tool, translate: Translate) -> str:
    """Return what the designer calls a tool. A tenant's own words are left as they are."""
    if not tool.is_built_in or tool.display_name != tool.name:
        return tool.display_name
    return translate(tool.title or in_words(tool.name))


def _trigger(kind: type[TriggerType], translate: Translate) -> TriggerTypeEntry:
    supplies: dict[str, Schema] = {key: {} for key in kind.keys_marked(Writes)}
    return {
        **entry(kind, translate),
        "supplies": supplies | {"inputVar": kind.payload},
        "starter": kind.look.starter or {},
    }


def _node(kind: type[NodeType], translate: Translate) -> NodeTypeEntry:
    common = entry(kind, translate)
    schema = common["schema"]
    for _key, field in fields_of(schema):
        if field.get("x-names") == "tools":
            # For the canvas, whose viewers may have no right to the pick lists.
            field["x-titles"] = {name: translate(tool.title) for name, tool in TOOLS.items() if tool.title}
    return {
        **common,
        "icon": kind.look.icon,
        "group": kind.look.group,
        "starter": _blank(schema) if kind.look.starter is None else kind.look.starter,
        "block": next(_blocks(schema), None),
        "hasInnerSteps": issubclass(kind, BlockNode),
        "takesRetry": not issubclass(kind, BlockNode) or kind.tool_uses is not NodeType.tool_uses,
        "routes": [list(path) for path, _true in marked_args(schema, "x-route")],
        "outputs": list(_outputs(kind, schema)),
    }


def _blank(schema: Schema) -> dict[str, Any]:
    """Return a config with the schema's required keys, each empty. No number or choice is made up."""
    required = {key: schema["properties"][key] for key in schema.get("required", ())}
    return {
        key: _BLANKS[field["type"]]()
        for key, field in required.items()
        if str(field.get("type")) in _BLANKS and "enum" not in field
    }


def _blocks(schema: Schema) -> Iterator[MembersSetting]:
    for key, field in schema["properties"].items():
        if field.get("x-widget") == "members":
            yield {"key": key, "many": field["items"].get("type") == "array"}


def _outputs(kind: type[NodeType], schema: Schema) -> Iterator[DeclaredOutput]:
    for key in kind.keys_marked(Writes):
        field = schema["properties"][key]
        if field.get("type") == "object":
            yield {"keysOf": key}
        else:
            yield {"key": key, "default": field.get("default")}
    yield from (FixedOutput(name=name) for name in kind.also_writes)
