"""Rewords findings with the titles that the designer shows.

A finding names a key, a choice, a node type or a tool as a definition spells it, in backticks. That suits the
planner and whoever edits a file. Everyone else knows these things by their titles in the designer's forms.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

from django.utils.translation import gettext as _

from agent_platform.hints import Schema, form_schema
from agent_platform.tenancy.identity import Identity
from tools.catalog import Catalog
from workflows.designer import node_schemas
from workflows.dsl import paths
from workflows.dsl.document import Compensation, NodeSpec, Settings, Variable
from workflows.dsl.findings import Finding, quoted
from workflows.dsl.graph import Graph, Node
from workflows.dsl.nodetypes import NODE_TYPES
from workflows.dsl.paths import Path
from workflows.dsl.triggers import TRIGGERS
from workflows.nodes.tool import ToolNode

# A name in quotes is passed over: its backticks are its author's.
_TERM = re.compile(r"“[^“”\n]*”|`([^`\n]+)`")
_STEP = " → "


class Wording:
    """Words the findings of one definition, in the current language."""

    def __init__(self, identity: Identity, graph: Graph, catalog: Catalog) -> None:
        self._identity, self._graph, self._catalog = identity, graph, catalog
        self._schema = cache(lambda model: form_schema(model, _))
        self._type_title = cache(lambda name: node_schemas.entry(NODE_TYPES[name], _)["title"])
        self._tool = cache(self._tool_form)

    def reword(self, finding: Finding) -> Finding:
        """Return the finding with a title in place of each term that has one. The others stay as code."""
        if not (terms := list(filter(None, _TERM.findall(f"{finding.message}\n{finding.fix}")))):
            return finding
        forms = self._forms_for(finding, terms)

        def titled(match: re.Match[str]) -> str:
            title = match[1] and self._title(match[1], forms)
            return quoted(title) if title else match[0]

        message = self._without_echo(finding, _TERM.sub(titled, finding.message))
        return replace(finding, message=message, fix=_TERM.sub(titled, finding.fix))

    def _without_echo(self, finding: Finding, message: str) -> str:
        """Avoid “Add a row” calls “Add a row”, where a node is still named after its tool."""
        node = self._node(finding)
        use = next((use for use in node.tool_uses if not use.is_undo), None) if node else None
        if node and use and (tool := self._tool(use.tool)):
            name = quoted(tool["title"])
            if node.spec.name == tool["title"] and message.startswith(name):
                return name + message.removeprefix(name).replace(name, _("its tool"), 1)
        return message

    def place(self, finding: Finding) -> str:
        """Return the node and the field that a finding is about, as in "Send the order → URL"."""
        node, path = self._node(finding), finding.path
        if node is None:
            return _STEP.join(_titles_along(self._definition, path)) or _("The workflow")
        within = path[2:] if path[:2] == node.place else ()
        within = within[1:] if within[:1] == ("config",) else within
        titles = next(filter(None, (_titles_along(form, within) for form in self._forms_of(node))), [])
        return _STEP.join([node.label, *titles])

    def _node(self, finding: Finding) -> Node | None:
        return self._graph.nodes.get(finding.node_id or "")

    def _title(self, term: str, forms: list[Schema]) -> str | None:
        if term in NODE_TYPES:
            return self._type_title(term)
        if not re.fullmatch(paths.PATTERN, term):
            return None
        for form in forms:
            if titles := _titles_along(form, paths.parse(term)):
                return _STEP.join(titles)
        shapes = (shape for form in forms for shape in (form, *form.get("$defs", {}).values()))
        for key, field in (each for shape in shapes for each in _keys(shape).items()):
            if title := field.get("title") if key == term else field.get("x-labels", {}).get(term):
                return title
        return tool["title"] if (tool := self._tool(term)) else None

    def _forms_for(self, finding: Finding, terms: list[str]) -> list[Schema]:
        """List the forms whose fields a finding may mean, the likeliest first."""
        if finding.path[:1] == ("edges",) and not finding.node_id:
            # Connections have no form, so these keys were typed as JSON.
            return [self._definition]
        node = self._node(finding)
        named = [self._schema(NODE_TYPES[term]) for term in terms if term in NODE_TYPES]
        own = self._forms_of(node) if node else []
        trigger = self._triggers if finding.path[:1] == ("trigger",) else []
        return [*named, *own, *trigger, self._definition, self._schema(Variable), self._schema(ToolNode)]

    def _forms_of(self, node: Node) -> list[Schema]:
        """List the forms of a node's config and of its other keys, and then those of its tools."""
        spec, kind = self._schema(NodeSpec), NODE_TYPES.get(node.spec.type)
        config, tools = self._schema(kind) if kind else {}, []
        for use in node.tool_uses:
            if use.offered or not (tool := self._tool(use.tool)):
                continue
            tools.append(tool)
            match use.args_at:
                case ("config", str(key)) if key in _keys(config):
                    config = _with_field(config, key, {**tool, "x-inline": True})
                case ("compensation", str(key)):
                    spec = _with_field(
                        spec, "compensation", _with_field(self._schema(Compensation), key, tool)
                    )
        return [config, spec, *tools]

    @cached_property
    def _triggers(self) -> list[Schema]:
        """The forms of the triggers. The definition's own comes first, if it could be read."""
        kinds = sorted(TRIGGERS.values(), key=lambda kind: not isinstance(self._graph.trigger, kind))
        return [self._schema(kind) for kind in kinds]

    @cached_property
    def _definition(self) -> Schema:
        """The form of the definition's top level, as the designer draws it."""
        trigger = {"type": {"title": _("Type")}, "config": {"anyOf": self._triggers, "x-inline": True}}
        message = {"title": _("Why the run fails")}
        fields = {
            "trigger": {"title": _("Trigger"), "properties": trigger},
            "variables": {"title": _("Inputs"), "items": self._schema(Variable)},
            "settings": {**self._schema(Settings), "title": _("Settings")},
            "edges": {"title": _("Connections"), "items": {"properties": {"message": message}}},
        }
        return {"properties": fields}

    def _tool_form(self, name: str | None) -> Schema | None:
        """Return the form of a tool's arguments, under its title, if the reader may know of the tool."""
        if not (
            name and (tool := self._catalog.get(name)) and self._catalog.is_known_to(self._identity, tool)
        ):
            return None
        form = self._schema(tool.args_model) if tool.args_model else tool.args_schema
        return {**form, "title": node_schemas.tool_title(tool, _)}


def _with_field(form: Schema, key: str, changes: Schema) -> Schema:
    field = form["properties"][key]
    return {**form, "properties": {**form["properties"], key: field | changes | {"title": field["title"]}}}


def _titles_along(form: Schema, path: Path) -> list[str]:
    """List the titles of the fields on a path, which is empty if the form lacks its first key.

    An item of a list goes by its number, and a key that no form has, such as a header's name, by itself.
    A field marked `x-inline` is left out before its own fields, which the designer shows in its place.
    """
    titles: list[str] = []
    shapes = list(_shapes(form, form))
    for depth, part in enumerate(path):
        if isinstance(part, int):
            fields = [(each["items"], root) for each, root in shapes if isinstance(each.get("items"), dict)]
            titles[-1:] = [f"{''.join(titles[-1:])} {part + 1}"]
        else:
            fields = [(_keys(each)[part], root) for each, root in shapes if part in _keys(each)]
            if not (fields or depth):
                return []
            field = fields[0][0] if fields else {}
            if not (field.get("x-inline") and path[depth + 1 :]):
                titles.append(field.get("title") or part)
        shapes = [shape for field, root in fields for shape in _shapes(field, root)]
    return titles


def _keys(shape: Schema | bool) -> dict[str, Schema]:
    """Return the fields of an object. A custom tool's schema may have `true` in place of either."""
    fields = shape.get("properties", {}) if isinstance(shape, dict) else {}
    return {key: field for key, field in fields.items() if isinstance(field, dict)}


def _shapes(schema: Schema, root: Schema) -> Iterator[tuple[Schema, Schema]]:
    """Yield a schema and the alternatives that it stands for, each with the schema that holds its `$defs`."""
    queue = [(schema, root)]
    for shape, holder in queue:
        holder = shape if "$defs" in shape else holder
        yield shape, holder
        referred = holder.get("$defs", {}).get(str(shape.get("$ref")).removeprefix("#/$defs/"))
        for each in (referred, *shape.get("anyOf", ()), *shape.get("oneOf", ())):
            if isinstance(each, dict) and not any(each is seen for seen, _holder in queue):
                queue.append((each, holder))
