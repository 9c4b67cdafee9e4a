"""Reads a form's rows: one, a page, or all that match."""

import builtins
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from django.db.models import Expression, F, Q, QuerySet
from django.db.models.functions import Left
from django.db.models.lookups import In
from django.utils.translation import gettext as _
from pydantic import Field

from agent_platform.hints import Hint
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import StrictModel
from tools.records.rows.fields import RowForm, not_found, readable_columns, refusal, unknown_field
from tools.records.rows.writing import authorize
from tools.records.tables import dynamic, limits, values
from tools.records.tables.dynamic import attribute
from tools.records.tables.specs import Column, InCapitals

MAX_PAGE_SIZE = 1000
_MAX_IN = 1000
_MAX_KEYWORD_LENGTH = 500

Operator = Literal["EQ", "NE", "GT", "GE", "LT", "LE", "LIKE", "IN", "BETWEEN", "IS_NULL", "IS_NOT_NULL"]


class RowCondition(StrictModel):
    field: Annotated[str, Hint(part_of=("code",))]
    """One of the form's, or id, creator, create_time or update_time."""
    operator: Annotated[
        Operator,
        InCapitals,
        Hint(
            "Test",
            "How it is compared.",
            labels={
                "EQ": "is",
                "NE": "is not",
                "GT": "is more than",
                "GE": "is at least",
                "LT": "is less than",
                "LE": "is at most",
                "LIKE": "contains",
                "IN": "is one of",
                "BETWEEN": "is between",
                "IS_NULL": "is empty",
                "IS_NOT_NULL": "is not empty",
            },
        ),
    ] = "EQ"
    """LIKE finds text anywhere in a value, in any letter case, and has no wildcards."""
    value: Annotated[Any, Hint(help="What to compare it with.", widget="template", zoned=True)] = None
    """For IN, a list. A date without a time is that whole day, in UTC."""
    value2: Annotated[Any, Hint("Upper end", widget="template", advanced=True, zoned=True)] = None
    """The upper end of BETWEEN. Both ends count."""


class Search(StrictModel):
    conditions: list[RowCondition] = Field(default=[], max_length=30)
    """All must hold."""
    keyword: str = Field(default="", max_length=_MAX_KEYWORD_LENGTH)
    """Looked for in each searchable field."""
    sort_field: Annotated[str | None, Hint("Sort by", part_of=("code",), advanced=True)] = None
    """Without one, rows go by id."""
    sort_order: Annotated[
        Literal["ASC", "DESC"],
        InCapitals,
        Hint(
            help="Which end comes first.",
            labels={"ASC": "Lowest first", "DESC": "Highest first"},
            advanced=True,
        ),
    ] = "ASC"

    def keyword_test(self, form: RowForm, column: Column, phrase: str) -> Q:
        """Match the rows that have the keyword in this searchable column."""
        return _contains(column, phrase)

    def sort_keys(self, form: RowForm, column: Column) -> list[F | Expression]:
        """Return what rows are ordered by, when they are sorted by this column."""
        return [dynamic.comparable(column)]


FormRow = Annotated[dict[str, Any], Field(json_schema_extra={"x-fields-from": "code"})]
"""A row in a tool's result. Its keys are the fields of the form that the argument `code` names."""


class RowPage(StrictModel):
    list: builtins.list[FormRow]
    total: int


def get(identity: Identity, form: RowForm, pk: int) -> dict[str, Any]:
    authorize(identity, form, form.permission("query"))
    for row in _read(form, _live(form).filter(pk=pk)):
        return row
    raise not_found(form, pk)


def page(
    identity: Identity, form: RowForm, search: Search, page_no: int = 1, page_size: int = 100
) -> RowPage:
    authorize(identity, form, form.permission("query"))
    rows, start = _matching(form, search), (page_no - 1) * page_size
    total = rows.count()
    return RowPage(list=_read(form, rows[start : start + page_size]) if start < total else [], total=total)


def stream(identity: Identity, form: RowForm, search: Search, batch: int = 500) -> Iterator[dict[str, Any]]:
    """Return the matching rows for an export. This call raises any error; rows are then read in batches."""
    authorize(identity, form, form.permission("export"))
    # With the ids settled first, a write meanwhile can't make a row come twice or be passed over.
    ids = list(_matching(form, search).values_list("id", flat=True))

    def rows() -> Iterator[dict[str, Any]]:
        for start in range(0, len(ids), batch):
            some = ids[start : start + batch]
            found = {row["id"]: row for row in _read(form, _live(form).filter(pk__in=some))}
            yield from (found[pk] for pk in some if pk in found)

    return rows()


def _live(form: RowForm) -> QuerySet[Any]:
    return dynamic.model_of(form.table).objects.filter(deleted=0)


def _read(form: RowForm, rows: QuerySet[Any]) -> list[dict[str, Any]]:
    columns = readable_columns(form, form.table.spec)
    found = rows.values_list(*(attribute(column.column_name) for column in columns.values()))
    return [dict(zip(columns, row, strict=True)) for row in found]


def _matching(form: RowForm, search: Search) -> QuerySet[Any]:
    columns = readable_columns(form, form.table.spec)
    # Each column is known to the query as it is compared, under a name that no column can have.
    rows = _live(form).alias(**{_alias(column): dynamic.comparable(column) for column in columns.values()})
    problems, tests = {}, []
    for place, condition in enumerate(search.conditions):
        try:
            tests.append(_test(_column(columns, condition.field), condition))
        except ValueError as error:
            problems[f"conditions[{place}]"] = f"{condition.field[:100]}: {error}"
    try:
        tests.append(_keyword_test(form, search))
    except ValueError as error:
        problems["keyword"] = str(error)
    try:
        order = [*search.sort_keys(form, _column(columns, search.sort_field or "id")), F("id")]
    except ValueError as error:
        problems["sortField"] = str(error)
    if problems:
        raise refusal(
            "ROW_QUERY_INVALID", _("The search of %(code)s is invalid.") % {"code": form.code}, problems
        )
    descending = search.sort_order == "DESC"
    return rows.filter(*tests).order_by(*(key.desc() if descending else key.asc() for key in order))


def _alias(column: Column) -> str:
    return f"by_{column.column_name}"


def _column(columns: dict[str, Column], name: str) -> Column:
    if name not in columns:
        raise ValueError(unknown_field(name, columns))
    return columns[name]


def _keyword_test(form: RowForm, search: Search) -> Q:
    if not (keyword := _phrase(search.keyword.strip())):
        return Q()
    searchable = [form.table.spec.by_name[field.column] for field in form.fields if field.searchable]
    if not searchable:
        raise ValueError(_("The form has no searchable field. Use conditions, or make one searchable."))
    return Q(*(search.keyword_test(form, column, keyword) for column in searchable), _connector=Q.OR)


def _phrase(value: Any) -> str:
    return values.clean(Column(column_name="phrase", column_type="STRING", length=_MAX_KEYWORD_LENGTH), value)


def _contains(column: Column, phrase: str) -> Q:
    pattern = re.escape(phrase)
    if column.column_type == "DATETIME":
        # It is stored with a space for its T and without its Z. MySQL also spells out a fraction of zero.
        pattern = re.sub("Z$", r"([.]0+)?$", pattern.upper().replace("T", " "))
    # SQL's LIKE folds case by collation on MySQL, and for A to Z alone on SQLite. This is the same on both.
    return Q(**{f"{attribute(column.column_name)}__iregex": "(?i)" + pattern})


def _test(column: Column, condition: RowCondition) -> Q:
    operator, value, name = condition.operator, condition.value, _alias(column)
    is_null = Q(**{f"{attribute(column.column_name)}__isnull": True})
    if condition.value2 is not None and operator != "BETWEEN":
        raise ValueError(_("Only BETWEEN takes value2. Remove it."))
    if operator in ("IS_NULL", "IS_NOT_NULL"):
        return is_null if operator == "IS_NULL" else ~is_null
    if value is None:
        raise ValueError(_("Give a value. To find rows that have none, use IS_NULL."))
    if operator == "LIKE":
        return _contains(column, _phrase(value))
    if column.column_type == "JSON":
        raise ValueError(_("JSON cannot be compared. Use LIKE, IS_NULL or IS_NOT_NULL."))
    if operator == "IN":
        if not isinstance(value, list) or len(value) > _MAX_IN:
            raise ValueError(_("IN takes a list of at most %(limit)d values.") % {"limit": _MAX_IN})
        return _one_of(column, [_span(column, each) for each in value])
    first, last = _span(column, value)
    if operator == "BETWEEN":
        if condition.value2 is None:
            raise ValueError(_("BETWEEN needs both value and value2."))
        return Q(**{f"{name}__range": (first, _span(column, condition.value2)[1])})
    if operator in ("EQ", "NE"):
        equal = Q(**{name: first} if first == last else {f"{name}__range": (first, last)})
        return equal if operator == "EQ" else ~equal | is_null
    lookup, bound = {"GT": ("gt", last), "GE": ("gte", first), "LT": ("lt", first), "LE": ("lte", last)}[
        operator
    ]
    return Q(**{f"{name}__{lookup}": bound})


def _one_of(column: Column, spans: list[tuple[Any, Any]]) -> Q:
    test = Q(**{f"{_alias(column)}__in": [first for first, last in spans if first == last]})
    # A range for each day would be too deep an expression for SQLite.
    if days := [first[:10] for first, last in spans if first != last]:
        test |= Q(In(Left(attribute(column.column_name), 10), days))
    return test


def _span(column: Column, value: Any) -> tuple[Any, Any]:
    """Return the least and the greatest value that an operand stands for: a day is all of its moments."""
    if column.column_type == "DATETIME" and (day := values.whole_day(value)):
        return day
    return (_operand(column, value),) * 2


def _operand(column: Column, value: Any) -> Any:
    """Return a value to compare with. It has the column's kind but needn't fit: a price can exceed 9.995."""
    if column.column_type in values.TEXTS:
        widened: dict[str, Any] = {"column_type": "LONG_TEXT", "length": None}
    elif column.column_type == "DECIMAL":
        scale = min(limits.DECIMAL_PLACES, limits.DECIMAL_DIGITS - (column.length or 0) + (column.scale or 0))
        widened = {"length": limits.DECIMAL_DIGITS, "scale": scale}
    else:
        widened = {"column_type": "LONG"} if column.column_type in values.INTEGER_BITS else {}
    if (operand := values.clean(column.model_copy(update=widened), value)) is None:
        raise ValueError(_("Give a value. To find rows that have none, use IS_NULL."))
    return operand
