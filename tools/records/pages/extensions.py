"""Lets other apps add to the pages of a form's rows, as approvals add their decisions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from django.utils.safestring import SafeString

from agent_platform.tenancy.identity import Identity
from tools.records.forms.published import PublishedForm


class ListColumn(NamedTuple):
    title: str
    cells: Mapping[int, SafeString]
    """The cells, by their row's id."""


class PageExtension(Protocol):
    """An app's additions to the pages. Each method returns None where it has nothing to add."""

    def column(self, identity: Identity, form: PublishedForm, ids: Sequence[int]) -> ListColumn | None:
        """Return a column for these rows of the list, in a number of queries that doesn't grow with them."""

    def section(self, identity: Identity, form: PublishedForm, pk: int) -> SafeString | None:
        """Return a section for the row's own page."""

    def edit_warning(self, identity: Identity, form: PublishedForm, pk: int) -> str | None:
        """Say what else an edit of the row would bring about."""


registered: list[PageExtension] = []
"""The extensions, which apps add as they start."""


def columns(identity: Identity, form: PublishedForm, ids: Sequence[int]) -> list[ListColumn]:
    return [column for extension in registered if (column := extension.column(identity, form, ids))]


def sections(identity: Identity, form: PublishedForm, pk: int) -> list[SafeString]:
    return [section for extension in registered if (section := extension.section(identity, form, pk))]


def edit_warnings(identity: Identity, form: PublishedForm, pk: int) -> list[str]:
    return [warning for extension in registered if (warning := extension.edit_warning(identity, form, pk))]
