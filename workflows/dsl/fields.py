"""The base of every model in the language, and the kinds of field that they share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, core_schema

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.hints import Hint
from agent_platform.i18n import gettext as _
from agent_platform.validation import problems
from workflows.dsl import paths, templates
from workflows.dsl.paths import Path, State

CODE = "[a-z][a-z0-9_]{0,62}"
_RESOLVED = object()


@dataclass(frozen=True, slots=True)
class Read:
    """A path that a config reads, and the place in the config that names it."""

    place: Path
    path: Path
    optional: bool = False
    operator: str | None = None
    """Where a condition tests it, rather than a template using it."""

    @property
    def tested(self) -> bool:
        return self.operator is not None


class Templated:
    """Marks a field that may hold placeholders. Its type is checked once they are filled in."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.with_info_wrap_validator_function(self._validate, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {**handler(schema), "x-templated": True}

    @staticmethod
    def _validate(value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        if info.context is _RESOLVED:
            return validate(value)
        templates.check(value)
        try:
            return validate(value)
        except ValidationError:
            if isinstance(value, str) and any(templates.placeholders(value)):
                return value
            raise


class Reads:
    """Marks a field whose value is a path that is read."""


class Writes:
    """Marks a field whose value names a variable that is written, or whose keys name several."""


def _code(text: str) -> str:
    if not re.fullmatch(CODE, text):
        raise ValueError(
            _(
                "%(text)s is not a valid id. Use a lower-case letter, "
                "then up to 62 lower-case letters, digits or _."
            )
            % {"text": jsontext.dumps(text[:100])}
        )
    return text


def _variable(text: str) -> str:
    if not re.fullmatch(paths.NAME, text):
        raise ValueError(
            _("%(text)s is not a variable's name. Use a letter, then letters, digits or _.")
            % {"text": jsontext.dumps(text[:100])}
        )
    return text


def _path(text: str) -> str:
    placeholder = templates.whole(text)
    if placeholder and not placeholder.optional:
        return paths.show(placeholder.path)
    paths.parse(text)
    return text


def _literal(text: str) -> str:
    if "{{" in text:
        raise ValueError(_("This decides what runs, so it must be written out and cannot be a template."))
    return text


Code = Annotated[str, AfterValidator(_code), Field(json_schema_extra={"pattern": f"^{CODE}$"})]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_literal)]
Variable = Annotated[str, AfterValidator(_variable), Hint(widget="variable")]
PathText = Annotated[str, AfterValidator(_path), Hint(widget="path")]
Text = Annotated[str, Templated()]
Value = Annotated[Any, Templated()]
Output = Annotated[Variable, Writes()]
Route = Annotated[Name, Hint(route=True)]


class Model(BaseModel):
    """Keeps the keys that it doesn't know, so that the validator can name them."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="allow",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        protected_namespaces=(),
    )

    def resolve(self, field: str, state: State) -> Any:
        """Return the value of a Templated field, filled in and checked against the field's type."""
        template = getattr(self, field)
        if not any(templates.placeholders(template)):
            return template
        try:
            return _adapter(type(self), field).validate_python(
                templates.resolve(template, state), context=_RESOLVED
            )
        except ValidationError as error:
            raise PlatformError(
                "WORKFLOW_TEMPLATE_INVALID",
                _("%(field)s is not valid once %(template)s is filled in: %(cause)s")
                % {
                    "field": to_camel(field),
                    "template": paths.describe(template),
                    "cause": problems(error)[0].message,
                },
            ) from None

    def reads(self) -> Iterator[Read]:
        """Yield each path that its fields read, at any depth."""
        for key, value in self.marked(Templated):
            for place, placeholder in templates.placeholders(value, (key,)):
                yield Read(place, placeholder.path, placeholder.optional)
        for key, value in self.marked(Reads):
            yield Read((key,), paths.parse(value))
        for place, part in self.parts():
            for read in part.reads():
                yield Read((*place, *read.place), read.path, read.optional, read.operator)

    def marked(self, marker: type) -> Iterator[tuple[str, Any]]:
        """Yield the key and value of each field that has this marker and a value."""
        for field, key in _marked(type(self), marker):
            if (value := getattr(self, field)) is not None:
                yield key, value

    def parts(self) -> Iterator[tuple[Path, "Model"]]:
        """Yield the models directly inside this one, each with its place."""
        for field, key in _keys(type(self)):
            if (value := getattr(self, field)) is None or isinstance(value, str):
                continue  # Most are, and asking a pydantic class about an instance is slow.
            if isinstance(value, Model):
                yield (key,), value
            elif isinstance(value, list):
                yield from (((key, i), item) for i, item in enumerate(value) if isinstance(item, Model))

    @classmethod
    def keys_marked(cls, marker: type) -> list[str]:
        return [key for _field, key in _marked(cls, marker)]

    @classmethod
    def known_keys(cls) -> list[str]:
        return [info.alias or field for field, info in cls.model_fields.items()]


@cache
def _keys(model: type[Model]) -> list[tuple[str, str]]:
    return [(field, info.alias or field) for field, info in model.model_fields.items()]


@cache
def _marked(model: type[Model], marker: type) -> list[tuple[str, str]]:
    return [
        (field, info.alias or field)
        for field, info in model.model_fields.items()
        if any(isinstance(item, marker) for item in info.metadata)
    ]


@cache
def _adapter(model: type[Model], field: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[field].rebuild_annotation())
