"""Checks a run's input against the declared variables."""

from typing import Any

from agent_platform.errors import PlatformError
from agent_platform.i18n import gettext as _
from workflows.dsl import paths
from workflows.dsl.graph import Graph


def initial_state(graph: Graph, given: dict[str, Any]) -> dict[str, Any]:
    """Return the input with its defaults added. Raise WORKFLOW_INPUT_INVALID if it doesn't fit."""
    state = dict(given)
    faults = {}
    for key, variable in graph.variables.items():
        value, expected = state.get(key), variable.expected_type
        if value is not None:
            if expected not in (None, paths.json_type(value)):
                faults[key] = _("%(key)s must be of type %(type)s, and it is %(value)s.") % {
                    "key": key,
                    "type": expected,
                    "value": paths.describe(value),
                }
        elif variable.default is not None:
            state[key] = variable.default
        elif variable.merge != "replace" and not variable.required:
            state[key] = [] if variable.merge == "append" else {}
        elif variable.required:
            faults[key] = _("%(key)s is required. Add it to the input.") % {"key": key}
        elif "default" in variable.model_fields_set:
            state[key] = None
    if faults:
        raise PlatformError(
            "WORKFLOW_INPUT_INVALID",
            _("The input is not valid. %(faults)s") % {"faults": " ".join(faults.values())},
            data=[{"path": f"input.{key}", "message": message} for key, message in faults.items()],
        )
    return state
