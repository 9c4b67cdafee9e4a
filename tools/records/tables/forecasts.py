"""The columns that steps would give a table, as far as their arguments are settled. See `tools.forecasts`."""

from typing import Any, NamedTuple

from tools.forecasts import ANY_NAME, Forecast, items_in, name_in, part_of
from tools.records.tables import lookup
from tools.records.tables.specs import Column, TableSpec


class PlannedTable(NamedTuple):
    spec: TableSpec
    """A column that a step adds may have nothing but its name."""
    is_new: bool


def create(forecast: Forecast, args: dict[str, Any]) -> dict[str, Any]:
    name = part_of(args.get("model"), "tableName")
    forecast.possible.made["new table", name_in(name)] = True
    return _add_columns(forecast, name, part_of(args.get("model"), "columns"))


def alter(forecast: Forecast, args: dict[str, Any]) -> dict[str, Any]:
    return _add_columns(forecast, args.get("tableName"), args.get("addColumns", []))


def adopt(forecast: Forecast, args: dict[str, Any]) -> None:
    """The dry run has noted the tables that it could read. Any other may have any column."""
    names = map(name_in, items_in(args.get("tableNames")))
    if not all(lookup.find_or_none(forecast.possible, name) for name in names):
        forecast.possible.made[_columns_of(ANY_NAME), ANY_NAME] = True


def find(forecast: Forecast, given: Any) -> PlannedTable | None:
    """Return a table with every column that it may have by now, or None if it is missing or not settled."""
    name = name_in(given)
    added = forecast.names(_columns_of(name))
    if name == ANY_NAME or ANY_NAME in added or forecast.names(_columns_of(ANY_NAME)):
        return None
    table, is_new = (
        lookup.find_or_none(forecast.possible, name),
        ("new table", name) in forecast.possible.made,
    )
    if not (table or is_new):
        return None
    known = table.spec.by_name if table else {}
    others = (
        Column.model_construct(column_name=each, column_type="STRING") for each in added if each not in known
    )
    return PlannedTable(
        TableSpec.model_construct(table_name=name, columns=[*known.values(), *others]), is_new
    )


def _add_columns(forecast: Forecast, table: Any, columns: Any) -> dict[str, Any]:
    """Note each column apart, so that those added on different paths add up, and predict the result."""
    for column in items_in(columns):
        forecast.possible.made[_columns_of(name_in(table)), name_in(part_of(column, "columnName"))] = True
    return {"tableName": table}


def _columns_of(table: str) -> str:
    return f"column:{table}"
