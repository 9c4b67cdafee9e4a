"""A definition as it is written, apart from each node type's own `config`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from agent_platform.i18n import gettext as _
from workflows.dsl import fields, paths
from workflows.dsl.fields import Code, Model, Name, Templated, Text

START, END, FAIL = "START", "END", "FAIL"
YEAR_SECONDS = 366 * 24 * 3600

Merge = Literal["replace", "append", "merge"]
Seconds = Annotated[float, Field(gt=0, le=YEAR_SECONDS)]


class Variable(Model):
    key: fields.Variable
    type: Literal["string", "number", "boolean", "object", "array"] | None = None
    """What a run's input must hold here."""
    description: str = ""
    required: bool = False
    """A run cannot start without it."""
    default: Any = None
    merge: Merge = "replace"
    """How a write lands: in its place, as one more element of a list, or key by key."""

    @property
    def expected_type(self) -> str | None:
        return {"append": "array", "merge": "object"}.get(self.merge, self.type)

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.type not in (None, self.expected_type):
            raise ValueError(
                _("With merge %(merge)s the type must be %(type)s.")
                % {"merge": self.merge, "type": self.expected_type}
            )
        if self.default is not None and self.expected_type not in (None, paths.json_type(self.default)):
            raise ValueError(_("The default must be of type %(type)s.") % {"type": self.expected_type})
        return self


class Position(Model):
    x: float
    y: float


class Retry(Model):
    max_attempts: int = Field(1, ge=1, le=100)
    backoff_ms: int = Field(1000, ge=0, le=YEAR_SECONDS * 1000)
    """The pause after the first failure. It doubles each time."""


class Compensation(Model):
    builtin: bool = False
    """Use the tool's own undo."""
    compensate_ref: Name | None = Field(None, alias="compensate_ref")
    """The tool that undoes this step."""
    before_image: Annotated[dict[str, Any], Templated()] = Field(default_factory=dict, alias="before_image")
    """Its arguments, filled in when the step succeeds."""
    idempotency_key: Annotated[str | None, Templated()] = Field(None, alias="idempotency_key")

    @model_validator(mode="after")
    def _names_one_undo(self) -> Self:
        if self.builtin == bool(self.compensate_ref):
            raise ValueError(_("Give either `compensate_ref` or `builtin: true`."))
        return self


class NodeSpec(Model):
    id: Code
    type: str
    name: str = Field("", max_length=200)
    config: dict[str, Any] = Field(default_factory=dict)
    position: Position | None = None
    retry: Retry | None = None
    """For failures that may pass: network errors, 408, 429, 5xx and invalid model output."""
    timeout_seconds: Seconds | None = None
    """The longest that one attempt may run."""
    compensation: Compensation | None = None
    acknowledge: list[str] = Field(default_factory=list)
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


class Settings(Model):
    recovery: Literal["forward", "compensate"] = "forward"
    """After a failure: keep what was done, for `retry`, or undo it."""
    max_parallelism: int = Field(16, ge=1, le=256)
    """The steps of one run that may be running at once."""
    max_iterations: int = Field(10_000, ge=1)
    """The items of one iteration."""
    execution_timeout_seconds: Seconds = 600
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
