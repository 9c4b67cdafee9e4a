"""The only way to a tool: six checks in a fixed order, then the arguments, then the function."""

import json
from collections.abc import Mapping
from time import monotonic
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from agent_platform.errors import PlatformError, suggestion
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import format_path, problems
from tools.changes import Change, Rehearsal
from tools.registry import TOOLS, Call, Tool

ADMISSION_SECONDS = 1.0
PROBLEMS_SHOWN = 20


def resolve(tenant_id: int, name: str) -> Tool:
    """The tool that this name means in this tenant, for running, validating and previewing alike."""
    if (tool := TOOLS.get(name)) is None:
        raise PlatformError(
            "AGENT_TOOL_NOT_FOUND",
            _("There is no tool named %(name)s. %(fix)s") % {"name": name, "fix": suggestion(name, TOOLS)},
            status=404,
        )
    return tool


class Outcome(NamedTuple):
    result: Any
    change: Change | None
    """What a write that describes itself has changed."""
    memento: Any


class Gateway:
    """One user's way to tools in one tenant. Threads may share it."""

    def __init__(
        self,
        user_id: int | None,
        tenant_id: int | None,
        *,
        depth: int = 0,
        pinned: Mapping[str, str] | None = None,
    ) -> None:
        self._depth = depth
        self._pinned = pinned or {}
        self._user_id = user_id
        self._tenant_id = tenant_id
        # There is no lock, as a thread might wait for it while holding the database's. `refresh`
        # replaces the list, so a look-up that was under way stores its answer where nobody reads.
        self._admitted: list[tuple[float, Identity]] = []

    def identity(self) -> Identity:
        """Checks 1 to 4, as the database had them at most a second ago."""
        admitted, now = self._admitted, monotonic()
        for checked_at, identity in admitted:
            if now - checked_at < ADMISSION_SECONDS:
                return identity
        identity = admit(self._user_id, self._tenant_id)
        admitted[:] = [(now, identity)]
        return identity

    def refresh(self) -> None:
        self._admitted = []

    def authorize(self, name: str) -> Tool:
        return _permitted(self.identity(), name)

    def call(self, name: str, args: Any, *, idempotency_key: str, deadline: float) -> Any:
        return self.perform(name, args, idempotency_key=idempotency_key, deadline=deadline).result

    def perform(self, name: str, args: Any, *, idempotency_key: str, deadline: float) -> Outcome:
        tool = self.authorize(name)
        call = Call(self.identity(), idempotency_key, deadline, self._depth, self._pinned)
        checked = checked_args(tool, args)
        result = tool.function(call, checked)
        if call.change is None and tool.describe:
            call.change = tool.describe(Rehearsal(call.identity), checked)
        return Outcome(result_json(tool, result), call.change, call.memento)

    def undo(self, name: str, memento: Any, *, idempotency_key: str, deadline: float) -> Outcome:
        """Reverse a call with the tool's own undo."""
        tool = self.authorize(name)
        if tool.undo is None:
            message = _("%(tool)s has no undo of its own. Name a tool in compensate_ref instead.")
            raise PlatformError("AGENT_TOOL_NO_UNDO", message % {"tool": name})
        call = Call(self.identity(), idempotency_key, deadline, self._depth, self._pinned)
        return Outcome(to_jsonable_python(tool.undo(call, memento), by_alias=True), call.change, None)


def result_json(tool: Tool, result: Any) -> Any:
    try:
        return tool.result_type.dump_python(result, mode="json", by_alias=True)
    except UnicodeEncodeError:
        # JSON from outside may have a lone surrogate in a key, which pydantic's JSON mode refuses.
        values = tool.result_type.dump_python(result, by_alias=True)
        return json.loads(json.dumps(values, default=to_jsonable_python))


def checked_args(tool: Tool, args: Any) -> BaseModel:
    try:
        return tool.args_model.model_validate(args, by_name=False)
    except ValidationError as error:
        found = problems(error)
    shown = found[:PROBLEMS_SHOWN]
    causes = " ".join(map(str, shown))
    if len(found) > len(shown):
        causes += " " + _("There are %(count)d more.") % {"count": len(found) - len(shown)}
    raise PlatformError(
        "AGENT_TOOL_ARGS_INVALID",
        _("The arguments of %(tool)s are invalid. %(causes)s") % {"tool": tool.name, "causes": causes},
        data={"problems": [{"path": format_path(each.path), "message": each.message} for each in shown]},
    )


def _permitted(identity: Identity, name: str) -> Tool:
    tool = resolve(identity.tenant_id, name)
    identity.require(*tool.permissions)
    return tool
