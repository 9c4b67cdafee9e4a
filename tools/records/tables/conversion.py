"""Checks that a column's values would survive a change of its type, size or nullability."""

from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.records.tables import values
from tools.records.tables.specs import Column

# Both databases convert among these alike.
_CONVERTIBLE = {*values.TEXTS, *values.NUMBERS, "DATE"}


def is_at_risk(old: Column | None, new: Column) -> bool:
    gains_requirement = not new.nullable and new.default_value is None and (old is None or old.nullable)
    if old is None or old.type_text == new.type_text:
        return gains_requirement
    only_longer = old.column_type == new.column_type == "STRING" and (new.length or 0) > (old.length or 0)
    return gains_requirement or not only_longer


def check(old: Column | None, new: Column, held: Iterable[tuple[int, Any]]) -> None:
    """Raise TABLE_WOULD_LOSE_DATA unless each value, given with its row's id, fits the new column.

    Pass deleted rows too, since an undo may bring them back.
    """
    for pk, value in held:
        try:
            _check_value(old, new, value)
        except ValueError as error:
            message = _("The column %(name)s was not changed, for the sake of row %(id)d. %(cause)s")
            raise PlatformError(
                "TABLE_WOULD_LOSE_DATA",
                message % {"name": new.column_name, "id": pk, "cause": error},
                status=409,
                data={"column": new.column_name, "id": pk},
            ) from None


def _check_value(old: Column | None, new: Column, value: Any) -> None:
    if old is None or value is None:
        if not new.nullable and new.default_value is None:
            raise ValueError(_("It would have no value there. Give a defaultValue, or leave it nullable."))
        return
    kinds = old.column_type, new.column_type
    if kinds[0] != kinds[1] and kinds != ("DATE", "DATETIME") and not _CONVERTIBLE.issuperset(kinds):
        message = _("A value in a %(old)s column cannot become %(new)s. Add a new column.")
        raise ValueError(message % {"old": kinds[0], "new": kinds[1]})
    converted = values.clean(new, value)
    if old.column_type in values.TEXTS and (converted is None or str(converted) != value):
        message = _("Its value %(old)s would become %(new)s. Change that value first, or add a new column.")
        raise ValueError(message % {"old": values.quoted(value), "new": values.quoted(converted)})
