"""The description of a write (`Change`), and the context of its dry run (`Rehearsal`)."""

from collections.abc import Callable, Hashable, Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import count
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias, TypeVar

from django.utils.translation import gettext, gettext_noop
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from agent_platform.tenancy.identity import Identity

if TYPE_CHECKING:
    from tools.details import Detail

T = TypeVar("T")


class ChangeKind(StrEnum):
    TABLE_CREATE = "TABLE_CREATE"
    TABLE_ALTER = "TABLE_ALTER"
    TABLE_REGISTER = "TABLE_REGISTER"
    FORM_CREATE = "FORM_CREATE"
    FORM_UPDATE = "FORM_UPDATE"
    FORM_PUBLISH = "FORM_PUBLISH"
    PROCESS_DEPLOY = "PROCESS_DEPLOY"
    DATA_WRITE = "DATA_WRITE"
    DATA_INTERFACE = "DATA_INTERFACE"
    GENERIC_TOOL = "GENERIC_TOOL"


class Unknown:
    """A stand-in, in a preview, for a value that is known only when the workflow runs."""

    def __init__(self, template: str) -> None:
        self.template = template

    def __str__(self) -> str:
        return self.template

    def __repr__(self) -> str:
        return f"Unknown({self.template!r})"

    def as_json(self) -> dict[str, Any]:
        return {"$unknown": self.template}


def is_known(value: Any) -> bool:
    """Return whether nothing in this JSON value, at any depth, is Unknown."""
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    return all(map(is_known, value)) if isinstance(value, list) else not isinstance(value, Unknown)


def _or_unknown(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    return value if isinstance(value, Unknown) else validate(value)


# The type of an argument without which a tool can still describe itself. No real call has Unknown there.
if TYPE_CHECKING:
    Late: TypeAlias = T | Unknown
else:
    Late = Annotated[T, WrapValidator(_or_unknown)]


class Phrase(NamedTuple):
    """A sentence that is stored untranslated, so that each reader gets it in their own language.

    Mark its message with `gettext_noop`.
    """

    message: str
    values: dict[str, str | int]

    def __str__(self) -> str:
        return gettext(self.message) % self.values


@dataclass(frozen=True, slots=True)
class Change:
    """Describes one write for a person to read. It holds JSON values and Unknown, and never a secret."""

    summary: Phrase | str
    """Plain text is shown as it is, in every language."""
    target: str
    """The thing written to: a table's name, a form's or an interface's code, an address."""
    detail: "Detail | dict[str, Any]" = field(default_factory=dict)
    """The particulars. The card shows each value of a plain dict under its key."""
    subject: str = ""
    """Names the one record that is overwritten, such as `row:TABLE:7`, for as long as that exists."""
    before: dict[str, Any] | None = None
    """The subject's values that are overwritten or removed."""
    after: dict[str, Any] | None = None

    @property
    def detail_json(self) -> dict[str, Any]:
        """The detail's values by JSON key, whether or not it is typed."""
        return self.detail if isinstance(self.detail, dict) else self.detail.as_dict()


def undo_of(tool_name: str) -> Change:
    """Return the change of a tool's own undo, for an undo that doesn't describe itself."""
    return Change(Phrase(gettext_noop("Undo a call of %(tool)s"), {"tool": tool_name}), "")


class NotProbed(Exception):
    """Raised when a dry run cannot tell whether a write would pass. The message says why."""


class Conflict(NamedTuple):
    """Says that the name of something which a step would create is taken."""

    type: str
    """TABLE_ALREADY_EXISTS, TABLE_EXISTS_UNREGISTERED or FORM_CODE_TAKEN."""
    message: str


@dataclass(slots=True)
class Rehearsal:
    """The tenant as a dry run sees it: the database, and on top of it what earlier steps would have made.

    A write tool's checks take one, so that the dry run and the real call share them. For the real call it
    is empty.
    """

    identity: Identity
    made: MutableMapping[tuple[str, str], Any] = field(default_factory=dict)
    """By kind and name, such as `("table", "biz_orders")`. Replace a value; never change one in place."""
    conflict: Conflict | None = None
    """Set by a step whose name is taken, whether or not that would fail it."""
    remembered: dict[Hashable, Any] | None = None
    """The cache of `read`. Only previews and validation have one: a real call must see what is there now."""
    _ids: Iterator[int] = field(default_factory=lambda: count(-1, -1))

    @property
    def tenant_id(self) -> int:
        return self.identity.tenant_id

    def read(self, key: Hashable, query: Callable[[], T]) -> T:
        """Return the query's result, which may be cached and shared with other steps, so never change it."""
        if self.remembered is None:
            return query()
        if key not in self.remembered:
            self.remembered[key] = query()
        return self.remembered[key]

    def new_id(self) -> int:
        """Return an id for something that would be made. It is negative, so no real row has it."""
        return next(self._ids)

    def grant(self, *permissions: str) -> None:
        self.identity = replace(self.identity, permissions=self.identity.permissions.union(permissions))
