from collections.abc import Sequence
from time import monotonic
from typing import Annotated, Any, Literal

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import Field, field_validator

from agent_platform.db import pool
from agent_platform.hints import Hint
from workflows.dsl.fields import Output
from workflows.dsl.paths import Path, State
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, StepNode, node_type
from workflows.scripts import javascript


@node_type("script")
class ScriptNode(StepNode):
    """Runs JavaScript that reads `state` and returns JSON. It has no network, files or tools."""

    look = Look(
        "Script",
        "Computes a value with a few lines of JavaScript.",
        icon="code",
        group="action",
        order=2,
        starter={"code": "return {};"},
    )
    effect = Effect.NONE
    sinks = {"code": SinkKind.SCRIPT_SANDBOX}
    code_key = "code"

    code: Annotated[
        str,
        Hint(
            "JavaScript",
            "A function's body. Read a variable as state.name, and return the result.",
            widget="code",
        ),
    ] = Field(min_length=1, json_schema_extra={"contentMediaType": "text/javascript"})
    """A function's body. It holds no placeholders: it reads `state.name` instead."""
    language: Annotated[Literal["javascript"], Hint(advanced=True)] = "javascript"
    """The only one."""
    timeout_ms: Annotated[int, Hint("Time limit, in milliseconds", advanced=True)] = Field(2000, ge=1)
    """The most CPU time that it may use."""
    output_var: Annotated[Output, Hint("Save the result as")] = "script_result"
    """Receives what it returns."""

    @field_validator("timeout_ms")
    @classmethod
    def _within_the_limit(cls, value: int) -> int:
        if value > (limit := round(settings.AGENT_MAX_SCRIPT_SECONDS * 1000)):
            raise ValueError(_("A script may run for %(limit)d ms at most.") % {"limit": limit})
        return value

    def paths_in_code(self) -> Sequence[Path] | None:
        return javascript.paths_read(self.code)

    def array_use(self, variable: str) -> str | None:
        """Return the first piece of the code that treats this variable as an array, if any."""
        return javascript.array_use(self.code, variable)

    def input_from(self, state: State, tenant_id: int) -> Any:
        return self._read(state)

    def _read(self, state: State) -> dict[str, Any]:
        names = javascript.names_read(self.code)
        return {name: state[name] for name in (state if names is None else sorted(names)) if name in state}

    def run(self, context: Context) -> Done:
        context.input = self._read(context.state)
        pool.release()
        try:
            result = javascript.run(
                self.code,
                context.input,
                timeout=min(self.timeout_ms / 1000, context.deadline - monotonic()),
                memory_bytes=settings.AGENT_MAX_SCRIPT_BYTES,
                max_output_bytes=settings.AGENT_MAX_VALUE_BYTES,
                queueing=context.queueing,
            )
        except javascript.ScriptError as error:
            context.logs = error.logs
            raise
        context.logs = result.logs
        return Done({self.output_var: result.value})
