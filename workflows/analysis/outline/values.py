"""Fills in templates at one point of a walk, as far as the values there are settled."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from manifest.outline import EarlierResult
from tools.changes import Unknown, is_known
from tools.http.bodies import content_type_in
from tools.registry import Tool
from workflows.analysis.outline.budget import Budget
from workflows.analysis.outline.flow_state import FlowState
from workflows.analysis.outline.variables import Variables, VariableWrite, unknown
from workflows.dsl import paths, templates
from workflows.dsl.paths import MISSING, Path, State
from workflows.nodes import request_bodies


@dataclass(frozen=True, slots=True)
class KnownValues:
    """The variables' values in one flow state, with Unknown for whatever only a run will settle."""

    variables: Variables
    flow: FlowState
    budget: Budget

    def writes(self, path: Path) -> list[VariableWrite]:
        """Return the writes that the path's variable may hold."""
        return self.variables.read(str(path[0]), self.flow)

    def at(self, path: Path) -> Any:
        """Return the value at a path, which may be or hold Unknown; or MISSING."""
        writes = self.writes(path)
        if len(writes) != 1:
            return unknown(*path)
        value, rest = writes[0].content, path[1:]
        while rest and not isinstance(value, Unknown):
            value, rest = paths.find({"": value}, ("", rest[0])), rest[1:]
        if isinstance(value, EarlierResult):
            return EarlierResult(unknown(*path).template, value.step, (*value.path, *rest))
        return unknown(*path) if isinstance(value, Unknown) else value

    def state(self, wanted: list[Path]) -> State | None:
        """Return a state with the values at these paths, if all are settled and within the budget."""
        values = map(self.at, wanted)
        settled = all(self.budget.admits(value) and is_known(value) for value in values)
        return self._holding(wanted) if settled else None

    def filled(self, template: Any) -> Any:
        """Fill in a template for showing. A value beyond the budget stays Unknown."""
        return self._resolved(template, self._shown)

    def passed(self, template: Any) -> Any:
        """Fill in a template whose value is only handed on, and so takes nothing from the budget."""
        return self._resolved(template, self.at)

    def arguments(self, template: Any, tool: Tool | None) -> Any:
        """Fill in a tool's arguments, with URLs and bodies encoded as a run would encode them."""
        args = self.filled(template)
        if tool and isinstance(template, dict) and isinstance(args, dict):
            urls = (key for key in tool.url_args if isinstance(template.get(key), str))
            args |= {key: self._text(template[key], templates.url) for key in urls}
            bodies = (key for key in tool.body_args if request_bodies.is_composed(template.get(key)))
            args |= {key: self._body(template[key], args.get("headers")) for key in bodies}
        return args

    def _body(self, template: str, headers: Any) -> str | Unknown:
        if isinstance(headers, Unknown) or (
            isinstance(headers, dict) and not is_known(content_type_in(headers))
        ):
            return Unknown(template)
        return self._text(template, partial(request_bodies.fill, headers=headers))

    def _shown(self, path: Path) -> Any:
        if self.budget.admits(value := self.at(path)):
            return value
        self.budget.withheld[unknown(*path).template] = None
        return unknown(*path)

    def _resolved(self, template: Any, value_at: Callable[[Path], Any]) -> Any:
        if isinstance(template, list):
            return [self._resolved(item, value_at) for item in template]
        if isinstance(template, dict):
            keys = [self._text(key) for key in template]
            values = [self._resolved(value, value_at) for value in template.values()]
            return (
                dict(zip(keys, values, strict=True)) if is_known(keys) else Unknown(jsontext.dumps(template))
            )
        if not isinstance(template, str) or "{{" not in template:
            return template
        if not (whole := templates.whole(template)):
            return self._text(template)
        value = value_at(whole.path)
        return value if value is not MISSING else None if whole.optional else unknown(*whole.path)

    def _text(self, template: str, render: Callable[[str, State], str] = templates.text) -> str | Unknown:
        if "{{" not in template:
            return template
        parts = templates.split(template)
        pieces = [part if isinstance(part, str) else self._piece(part) for part in parts]
        if is_known(pieces):
            with suppress(PlatformError):  # The step will fail on it.
                return render(
                    template, self._holding([each.path for each in parts if not isinstance(each, str)])
                )
        return Unknown("".join(map(str, pieces)))

    def _piece(self, placeholder: templates.Placeholder) -> str | Unknown:
        value = self._shown(placeholder.path)
        if placeholder.optional and (value is None or value is MISSING):
            return ""
        settled = value is not MISSING and is_known(value)
        return jsontext.as_text(value) if settled else unknown(*placeholder.path)

    def _holding(self, settled: list[Path]) -> State:
        contents = {str(path[0]): self.writes(path)[0].content for path in settled}
        return {name: content for name, content in contents.items() if content is not MISSING}
