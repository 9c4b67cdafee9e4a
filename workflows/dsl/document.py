"""A definition as it is written, apart from each node type's own `config`."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from agent_platform.errors import PlatformError
from agent_platform.hints import Hint
from agent_platform.i18n import gettext as _
from workflows.dsl import fields, paths, templates
from workflows.dsl.fields import Code, Model, Name, Templated, Text

START, END, FAIL = "START", "END", "FAIL"
YEAR_SECONDS = 366 * 24 * 3600
MAX_CONCURRENCY = 1000

Merge = Literal["replace", "append", "merge"]
Seconds = Annotated[float, Field(gt=0, le=YEAR_SECONDS)]

_WARNINGS = {
    "V5": "A name that is taken",
    "V8": "A model or knowledge base that isn't available",
    "V11": "A write without an approval",
    "V16": "Outside data in a write",
    "V17": "Outside data in what an approver reads",
    "V20": "An ending without a reply",
    "V21": "A data interface that isn't registered",
    "V33": "A route that is never chosen",
    "V39": "A variable that may be unset",
    "V40": "A setting that has no effect",
    "V41": "Values that cannot be compared",
    "V42": "Something missing that it can do without",
}
"""The rules that can warn about a node, by what they find."""


class Variable(Model):
    key: Annotated[fields.Variable, Hint("Name", "Steps read it by this name.")]
    type: Annotated[
        Literal["string", "number", "boolean", "object", "array"] | None,
        Hint(
            labels={
                "string": "Text",
                "number": "Number",
                "boolean": "Yes or no",
                "object": "Object",
                "array": "List",
            }
        ),
    ] = None
    """What a run's input must hold here."""
    description: Annotated[str, Hint(help="Shown to whoever starts a run.")] = ""
    required: bool = False
    """A run cannot start without it."""
    default: Annotated[Any, Hint(help="Its value when the input has none.", type_from="type", zoned=True)] = (
        None
    )
    merge: Annotated[
        Merge,
        Hint(
            "When a step writes it",
            labels={"replace": "Replace it", "append": "Add to the list", "merge": "Merge the keys"},
            advanced=True,
        ),
    ] = "replace"
    """How a write lands: in its place, as one more element of a list, or key by key."""

    @property
    def expected_type(self) -> str | None:
        return {"append": "array", "merge": "object"}.get(self.merge, self.type)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.type not in (None, self.expected_type):
            raise ValueError(
                _("With this choice for `merge`, its `type` must be `%(type)s`.")
                % {"type": self.expected_type}
            )
        if self.default is not None and self.expected_type not in (None, paths.json_type(self.default)):
            raise ValueError(
                _("Its `default` must be of the type `%(type)s`.") % {"type": self.expected_type}
            )
        return self


class Position(Model):
    x: Annotated[float, Hint("Across", "From the left.")]
    y: Annotated[float, Hint("Down", "From the top.")]


class Retry(Model):
    max_attempts: Annotated[int, Hint("Attempts", "The first one included.")] = Field(1, ge=1, le=100)
    backoff_ms: Annotated[int, Hint("Pause, in milliseconds")] = Field(1000, ge=0, le=YEAR_SECONDS * 1000)
    """The pause after the first failure. It doubles each time."""


class Compensation(Model):
    builtin: Annotated[bool, Hint("Built-in undo")] = False
    """Use the tool's own undo."""
    compensate_ref: Annotated[Name | None, Hint("Undo with", names="tools")] = Field(
        None, alias="compensate_ref"
    )
    """The tool that undoes this step."""
    before_image: Annotated[
        dict[str, Any],
        Templated(),
        Hint("Arguments", widget="arguments", tool_from="compensate_ref"),
    ] = Field(default_factory=dict, alias="before_image")
    """Its arguments, filled in when the step succeeds."""
    idempotency_key: Annotated[
        str | None,
        Templated(),
        Hint(help="Lets the tool tell a repeated undo from a new one.", advanced=True),
    ] = Field(None, alias="idempotency_key")

    @model_validator(mode="after")
    def _names_one_undo(self) -> Self:
        if self.builtin == bool(self.compensate_ref):
            raise ValueError(_("Either choose a tool in `compensate_ref`, or switch on `builtin`."))
        return self


class NodeSpec(Model):
    id: Annotated[Code, Hint("ID", "Edges and the trace refer to it by this.")]
    type: Annotated[str, Hint(help="What kind of step it is.")]
    name: Annotated[str, Hint(help="Shown on the canvas and in the manifest.")] = Field("", max_length=200)
    config: Annotated[dict[str, Any], Hint("Settings", "What its type needs.")] = Field(default_factory=dict)
    position: Annotated[Position | None, Hint(help="Where it stands on the canvas.")] = None
    retry: Retry | None = None
    """For failures that may pass: network errors, 408, 429, 5xx and invalid model output."""
    timeout_seconds: Annotated[Seconds | None, Hint("Time limit, in seconds")] = None
    """The longest that one attempt may run."""
    compensation: Annotated[
        Compensation | None, Hint("Undo", "How this step is reversed when the run is undone.")
    ] = None
    acknowledge: Annotated[list[str], Hint("Accepted warnings", labels=_WARNINGS)] = Field(
        default_factory=list
    )
    """Warning rules that the author accepts for this node."""


class Edge(Model):
    source: str = Field(alias="from")
    to: str | None = None
    type: Literal["conditional", "error"] | None = None
    cases: dict[str, str] | None = None
    """For a conditional edge: where each route key leads."""
    default: str | None = None
    """For a conditional edge: where any other route leads."""
    message: Text = ""
    """For an edge to FAIL: the run's error."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.type == "conditional":
            if self.to is not None or not (self.cases or self.default):
                raise ValueError(_("A conditional edge has `cases` and perhaps `default`, and no `to`."))
        elif self.cases is not None or self.default is not None:
            raise ValueError(_('An edge with `cases` or `default` needs "type": "conditional".'))
        elif self.to is None:
            raise ValueError(_("An edge needs `to`: a node's id, END or FAIL."))
        return self


class Concurrency(Model):
    limit: Annotated[int, Hint("Most unfinished runs", "Those that wait for a person count too.")] = Field(
        ge=1, le=MAX_CONCURRENCY
    )
    """The most unfinished runs for each value of `key`."""
    key: Annotated[
        Text,
        Hint(
            "For each",
            "A value from the run's input. Left empty, all of the workflow's runs count.",
            scope="start",
        ),
    ] = Field("", max_length=1000)
    """It reads the run's input."""
    when_full: Annotated[
        Literal["queue", "skip"],
        Hint(
            "A run beyond that",
            "Queued runs go in the order in which they were started.",
            labels={"queue": "Waits its turn", "skip": "Is skipped"},
        ),
    ] = "queue"

    def key_for(self, state: paths.State) -> str:
        """Return the key's value for a run that begins with this state."""
        try:
            return templates.text(self.key, state, lambda value, _path: _as_key(value))
        except PlatformError as error:
            message = _("The input doesn't give the concurrency key. %(cause)s") % {"cause": error.message}
            raise PlatformError("WORKFLOW_INPUT_INVALID", message) from None


def _as_key(value: Any) -> str:
    """Word a value so that equal ones read alike: 7, 7.0 and "7", or objects with their keys in any order."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


class Settings(Model):
    recovery: Annotated[
        Literal["forward", "compensate"],
        Hint(
            "If a run fails",
            "Undoing reverses each step that has an undo, newest first.",
            labels={"forward": "Keep what was done, to retry", "compensate": "Undo what was done"},
        ),
    ] = "forward"
    """After a failure: keep what was done, for `retry`, or undo it."""
    concurrency: Annotated[
        Concurrency | None,
        Hint("Limit on runs at once", "Keeps runs from working on the same thing together."),
    ] = None
    max_parallelism: Annotated[int, Hint("Most steps at once", advanced=True)] = Field(16, ge=1, le=256)
    """The steps of one run that may be running at once."""
    max_iterations: Annotated[
        int, Hint("Most items in a loop", "A longer list fails the step.", advanced=True)
    ] = Field(10_000, ge=1)
    execution_timeout_seconds: Annotated[
        Seconds,
        Hint(
            "Time limit for a step, in seconds",
            "For steps without their own. Waits don't count.",
            advanced=True,
        ),
    ] = 600
    """The longest that a step without `timeoutSeconds` may run. Waits don't count."""


class Head(Model):
    """The top level. Its parts are read one by one, so that one broken part doesn't hide another."""

    dsl_version: Literal["1.0"] = "1.0"
    id: Code | None = None
    """The workflow's code, which all its versions share."""
    name: str = Field("", max_length=200)
    description: str = ""
    trigger: Any = None
    variables: list[Any] = Field(default_factory=list)
    nodes: list[Any] = Field(min_length=1)
    edges: list[Any]
    settings: Any = None
