"""The base class of a change's detail, and the registry in which stored details find their class."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self

from django.core.exceptions import ImproperlyConfigured

from agent_platform.validation import StrictModel
from tools.changes import ChangeKind
from tools.details.drawing import Drawing

ANY_ERROR = "*"

_details: "dict[str, type[Detail]]" = {}
DETAILS: "Mapping[str, type[Detail]]" = MappingProxyType(_details)


class Detail(StrictModel):
    """The particulars of one kind of change. A subclass registers itself under the `name` that it gives.

    A detail is stored as JSON with that name, and is read back into its class each time that it is drawn.
    A field that may be Unknown, or too large to store whole, is typed `Late`.

    The card compares a change's `before` and `after` by itself, unless the class has fields of those names.
    """

    type_name: ClassVar[str | None] = None
    change_kind: ClassVar[ChangeKind] = ChangeKind.GENERIC_TOOL
    overwrites_record: ClassVar[bool] = False
    """The real write is checked against its `before`, so it is described from only the steps sure to run."""
    resolves_ids: ClassVar[bool] = False
    """Its tool's `describe` shows ids as names, so it may be given the ids that a dry run makes up."""

    def __init_subclass__(cls, *, name: str, kind: ChangeKind = ChangeKind.GENERIC_TOOL) -> None:
        super().__init_subclass__()
        if other := _details.get(name):
            raise ImproperlyConfigured(
                f"The detail {cls.__module__}.{cls.__name__} has the name of one in {other.__module__}."
            )
        cls.type_name, cls.change_kind = name, kind
        _details[name] = cls

    def draw(self, drawing: Drawing) -> None:
        """Add what an approver must see to the drawing. By default that is each value, under its key."""
        drawing.values(self.as_dict())

    @classmethod
    def in_headline(cls, count: int) -> str | None:
        """Return the headline's words for changes to `count` targets, or None to count them as actions.

        The words continue "Will …", and have `%(count)d` for the number.
        """
        return None

    @classmethod
    def may_avert(cls, detail: Self | None) -> Collection[str]:
        """Return the codes of the errors that this change may spare later steps.

        If the dry run cannot try the change, such an error is no proof that a later step would fail.
        `detail` is None if the tool could not describe the change.
        """
        return [ANY_ERROR]

    @classmethod
    def record_key(cls, stored: Mapping[str, Any], after: Mapping[str, Any]) -> list[Any]:
        """Return the values that pick the record to overwrite, from a detail's JSON and the new values.

        It is for a record that may not exist yet. If the list is empty, the change's `subject` picks it.
        """
        return []

    @classmethod
    def incremented(cls, stored: Mapping[str, Any]) -> Collection[str]:
        """Return the fields that a change added to rather than replaced, from its detail's JSON."""
        return ()

    def as_dict(self) -> dict[str, Any]:
        """Return the values by JSON key, Unknown included, without the fields that were left at None."""
        given = self.model_fields_set
        absent = {name for name, value in vars(self).items() if value is None and name not in given}
        return self.model_dump(exclude=absent, warnings=False)
