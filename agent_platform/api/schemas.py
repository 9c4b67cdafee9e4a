"""The base models of requests and replies. Fields are snake_case in Python and camelCase in JSON."""

import builtins
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from django.db.models import QuerySet
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationInfo,
    field_validator,
    with_config,
)
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, core_schema
from typing_extensions import TypedDict

from agent_platform import surrogates
from agent_platform.validation import GENERIC, StrictModel

T = TypeVar("T")

Id = Annotated[int, Field(ge=1, le=2**63 - 1)]


class Body(StrictModel):
    @field_validator("*")
    @classmethod
    def _fit_for_a_column(cls, value: Any, info: ValidationInfo) -> Any:
        """Refuse a lone surrogate in a text field, as no column takes one. JSON values may keep theirs."""
        if value and cls.model_fields[info.field_name or ""].annotation in (str, str | None):
            surrogates.refuse(value)
        return value


class Query(StrictModel):
    """A query string. A list is `ids=1,2` or `ids=1&ids=2`, and an empty value counts as left out."""

    model_config = ConfigDict(strict=False)


class ById(Query):
    id: Id


class PageQuery(Query):
    page_no: int = Field(default=1, ge=1, le=10**9)
    page_size: int = Field(default=20, ge=1, le=1000)


class Reply(BaseModel):
    """The base of a reply. It may be filled from a row, or any object with attributes of these names."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        from_attributes=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    def for_json(self) -> Any:
        """Return the value that the envelope encodes in this reply's place."""
        return self.model_dump(by_alias=True)


@with_config(use_attribute_docstrings=True)
class TypedJson(TypedDict):
    """The base type of JSON that is built as plain dicts, such as events. Keys are spelt as sent."""


@dataclass(frozen=True)
class DescribedAs:
    """Gives a field this type in the OpenAPI document, while its value passes as it is annotated.

    It suits JSON that is stored or that a plug-in supplies, which a model would add defaults to, or refuse.
    """

    type: Any

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.json_or_python_schema(
            json_schema=handler.generate_schema(self.type),
            python_schema=handler(source),
            serialization=core_schema.simple_ser_schema("any"),
        )


COMPONENTS: list[type] = []


def component(kind: type[T]) -> type[T]:
    """Add a type that no route uses to the OpenAPI document, such as a socket's message or a page's props."""
    COMPONENTS.append(kind)
    return kind


class Page(Reply, Generic[T]):
    model_config = GENERIC

    list: builtins.list[T]
    total: int

    @classmethod
    def of(
        cls, rows: QuerySet[Any] | Sequence[Any], query: PageQuery, convert: Callable[[Any], T] | None = None
    ) -> Self:
        """Return the page that the query asks for, as in `Page[Item].of(rows, query)`.

        Rows in no order come newest first.
        """
        if isinstance(rows, QuerySet):
            total = rows.count()
            rows = rows if rows.ordered else rows.order_by("-pk")
        else:
            total = len(rows)
        start = (query.page_no - 1) * query.page_size
        chosen = rows[start : start + query.page_size]
        return cls(list=[convert(row) if convert else row for row in chosen], total=total)
