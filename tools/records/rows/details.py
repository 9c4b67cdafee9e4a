"""The detail of a row write, as the manifest card draws and counts it."""

from collections.abc import Collection, Mapping
from typing import Any, Self

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from tools.changes import ChangeKind, Late
from tools.details import CardValue, Detail, Drawing, Record
from tools.details.values import Line, lines


class RowDetail(Detail, name="row.write", kind=ChangeKind.DATA_WRITE):
    """`operation` and `pk` are not drawn, as the change's summary has them."""

    overwrites_record = True

    operation: str
    pk: Late[int] | None
    data: Late[Record] | None
    match_on: list[str] | None = None
    increment: Late[Record] | None = None
    expect: Late[Record] | None = None
    before: Record | None = None
    after: Record | None = None

    def draw(self, drawing: Drawing) -> None:
        new = self.after or self.data
        if self.before and self.operation == "delete":
            for label, old in lines("", self.before):
                drawing.value(label, CardValue(note=_("deleted"), was=old))
        elif self.before and isinstance(new, dict):
            drawing.compare(self.before, new)
        else:
            drawing.optional(_("Before"), self.before)
            drawing.optional("" if isinstance(new, dict) else _("Values"), new)
        _draw_by_field(drawing, self.increment, _("Add to"), _("Add to %(field)s"))
        _draw_by_field(drawing, self.expect, _("Only if the row holds"), _("Only if %(field)s is"))
        drawing.optional(_("Row found by"), self.match_on)

    @classmethod
    def in_headline(cls, count: int) -> str:
        return ngettext("write to %(count)d form", "write to %(count)d forms", count)

    @classmethod
    def may_avert(cls, detail: Self | None) -> list[str]:
        """Any write but an insert may free a unique value."""
        return [] if detail and detail.operation == "create" else ["ROW_DUPLICATE"]

    @classmethod
    def record_key(cls, stored: Mapping[str, Any], after: Mapping[str, Any]) -> list[Any]:
        if match_on := stored.get("matchOn"):
            return [after.get(field) for field in match_on]
        return [pk] if (pk := stored.get("pk")) else []

    @classmethod
    def incremented(cls, stored: Mapping[str, Any]) -> Collection[str]:
        return stored.get("increment") or ()


def _draw_by_field(drawing: Drawing, values: Late[Record] | None, label: str, field_label: str) -> None:
    if isinstance(values, dict):
        drawing.lines += [Line(field_label % {"field": name}, value) for name, value in lines("", values)]
    else:
        drawing.optional(label, values)
