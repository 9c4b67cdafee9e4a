"""Calls tools. Every call passes six checks in a fixed order, then its arguments' validation.

1 to 4 (`admit`): the member is active, there is a tenant, the member belongs to it, and its switch is on.
5 and 6 (`permit`): the tool exists and is enabled, and the member holds its permissions.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from time import monotonic
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from agent_platform.errors import PlatformError
from agent_platform.json_schema import pool as schema_checks
from agent_platform.llm.replies import Purpose
from agent_platform.sending import about_to_send
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import problems
from tools.arguments import invalid_arguments
from tools.bindings import Approved, tool_binding, verify
from tools.catalog import Catalog
from tools.changes import Change, Rehearsal, undo_of
from tools.references import digests_after, pinned_references, verify_resources
from tools.registry import Call, Tool

ADMISSION_SECONDS = 1.0


def resolve(tenant_id: int, name: str) -> Tool:
    """Return the tool of this name in this tenant, or raise AGENT_TOOL_NOT_FOUND.

    It may be disabled. For many names, keep one `Catalog`, which reads the database once.
    """
    return Catalog(tenant_id).resolve(name)


def available(identity: Identity) -> list[Tool]:
    """Return the tools that this user may call now, in the order of their names."""
    tools = []
    with suppress(PlatformError):
        admitted, catalog = admit(identity.user_id, identity.tenant_id), Catalog(identity.tenant_id)
        for tool in catalog.all():
            with suppress(PlatformError):
                tools.append(permit(admitted, tool))
    return tools


class ToolResult(NamedTuple):
    result: Any
    change: Change | None
    """The description of what a write has changed, if its tool gives one."""
    memento: Any
    rebound: Mapping[str, str] = {}
    """The new digests of the bindings that it has changed."""


class Gateway:
    """Authorises and makes one user's tool calls in one tenant. Threads may share it."""

    def __init__(
        self,
        user_id: int | None,
        tenant_id: int | None,
        *,
        depth: int = 0,
        pinned: Mapping[str, str] | None = None,
        purpose: Purpose | None = None,
    ) -> None:
        self._purpose = purpose
        self._depth = depth
        self._pinned = {} if pinned is None else pinned
        self._user_id = user_id
        self._tenant_id = tenant_id
        # There is no lock, as a thread might wait for it while holding the database's. `refresh`
        # replaces the list, so a look-up that was under way stores its answer where nobody reads.
        self._admitted: list[tuple[float, Identity, Catalog]] = []

    def identity(self) -> Identity:
        """Return the identity that passed checks 1 to 4 at most a second ago, or raise."""
        return self._admission()[0]

    def _admission(self) -> tuple[Identity, Catalog]:
        admitted, now = self._admitted, monotonic()
        for checked_at, identity, catalog in admitted:
            if now - checked_at < ADMISSION_SECONDS:
                return identity, catalog
        identity = admit(self._user_id, self._tenant_id)
        catalog = Catalog(identity.tenant_id)
        admitted[:] = [(now, identity, catalog)]
        return identity, catalog

    def refresh(self) -> None:
        """Drop the cached identity and tools, so that the next call reads them again."""
        self._admitted = []

    def authorize(self, name: str) -> Tool:
        """Make all six checks, and return the tool."""
        identity, catalog = self._admission()
        return permit(identity, catalog.resolve(name, identity))

    def authorize_as_confirmed(self, name: str, approvals: Sequence[Approved]) -> Tool:
        """Make all six checks, and fail with PLAN_CHANGED if the tool has been redefined or removed.

        That is judged against the run's start, and against the gates that approved this call.
        """
        identity, catalog = self._admission()
        tool = catalog.get(name)
        verify(tool.definition if tool else tool_binding(name), self._pinned, approvals)
        return permit(identity, tool or catalog.resolve(name, identity))

    def call(self, name: str, args: Any, *, idempotency_key: str, deadline: float) -> Any:
        return self.perform(name, args, idempotency_key=idempotency_key, deadline=deadline).result

    def perform(
        self,
        name: str,
        args: Any,
        *,
        idempotency_key: str,
        deadline: float,
        approvals: Sequence[Approved] = (),
    ) -> ToolResult:
        """Call a tool as `call` does, and return also what it changed and how to undo that."""
        tool = self.authorize_as_confirmed(name, approvals)
        call = self._new_call(idempotency_key, deadline)
        call.approvals = approvals
        with schema_checks.until(deadline):
            checked = checked_args(tool, args)
            if references := pinned_references(tool, args):
                verify_resources(call.identity.tenant_id, references, call.pinned, approvals)
            if not tool.announces_send:
                about_to_send()
            result = tool.function(call, checked)
        if references:
            call.rebound |= digests_after(call.identity.tenant_id, references)
        if call.change is None and tool.describe:
            call.change = tool.describe(Rehearsal(call.identity), checked)
        return ToolResult(result_json(tool, result), call.change, call.memento, call.rebound)

    def undo(self, name: str, memento: Any, *, idempotency_key: str, deadline: float) -> ToolResult:
        """Reverse a call with the tool's own undo."""
        tool = self.authorize(name)
        if tool.undo is None:
            message = _("%(tool)s has no undo of its own. Name a tool in compensate_ref instead.")
            raise PlatformError("AGENT_TOOL_NO_UNDO", message % {"tool": name})
        call = self._new_call(idempotency_key, deadline)
        if not tool.announces_send:
            about_to_send()
        result = to_jsonable_python(tool.undo(call, memento), by_alias=True)
        return ToolResult(result, call.change or undo_of(name), None)

    def _new_call(self, idempotency_key: str, deadline: float) -> Call:
        return Call(self.identity(), idempotency_key, deadline, self._depth, self._pinned, self._purpose)


def result_json(tool: Tool, result: Any) -> Any:
    try:
        return tool.result_type.dump_python(result, mode="json", by_alias=True)
    except UnicodeEncodeError:
        # JSON from outside may have a lone surrogate in a key, which pydantic's JSON mode refuses.
        values = tool.result_type.dump_python(result, by_alias=True)
        return json.loads(json.dumps(values, default=to_jsonable_python))


def checked_args(tool: Tool, args: Any) -> Any:
    try:
        return tool.parse_args(args)
    except ValidationError as error:
        raise invalid_arguments(tool.name, problems(error)) from None


def permit(identity: Identity, tool: Tool) -> Tool:
    """Make checks 5 and 6 on a tool that exists, and return it."""
    if not tool.enabled:
        message = _("The tool %(name)s is switched off. An administrator can enable it under Tools.")
        raise PlatformError("AGENT_TOOL_DISABLED", message % {"name": tool.name}, status=403)
    identity.require(*tool.permissions)
    return tool
