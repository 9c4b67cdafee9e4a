"""Tables and forms as each step will find them, as far as the settled arguments of earlier steps tell.

Give each class the steps in order. A set of steps is an integer, and the name None stands for any name.
"""

from collections import defaultdict
from functools import cache, partial
from typing import Any, NamedTuple

from manifest.outline import EarlierResult
from manifest.schemas import DryRunOutcome
from tools.changes import Rehearsal, Unknown
from tools.records.forms import drafts, lookup, specs
from tools.records.tables import lookup as tables
from tools.records.tables.specs import Column, TableSpec
from workflows.analysis.outline import Visit
from workflows.dsl import paths
from workflows.dsl.paths import Path
from workflows.rules.subject import Subject

UNSETTLED = Unknown("?")
_Steps = dict[str | None, int]


class PlannedTable(NamedTuple):
    spec: TableSpec
    """A column that a step adds has nothing but its name."""
    is_new: bool


class Tables:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._stored = cache(partial(tables.find_or_none, Rehearsal(subject.identity)))
        self._column = cache(lambda name: Column.model_construct(column_name=name, column_type="STRING"))
        self._creating: _Steps = defaultdict(int)
        self._importing: _Steps = defaultdict(int)
        self._adding: dict[str | None, _Steps] = defaultdict(lambda: defaultdict(int))
        self._names: dict[int, str | None] = {}

    def create(self, visit: Visit, args: dict[str, Any]) -> None:
        name = _name(paths.find(args, ("model", "tableName")))
        self._creating[name] |= visit.bit
        self._add(visit, name, _column_names(paths.find(args, ("model", "columns"))))

    def alter(self, visit: Visit, args: dict[str, Any]) -> None:
        self._add(visit, _name(args.get("tableName")), _column_names(args.get("addColumns", [])))

    def adopt(self, visit: Visit) -> None:
        """Only the dry run knows what it finds in the database."""
        tried = self._subject.preview.analysis.dry_runs[visit]
        if tried.outcome is not DryRunOutcome.PASSED:
            self._add(visit, None, [None])
        for (kind, name), table in tried.made.items():
            if kind == "table":
                self._importing[name] |= visit.bit
                self._add(visit, name, list(table.spec.by_name))

    def _add(self, visit: Visit, name: str | None, columns: list[str | None]) -> None:
        self._names[visit.number] = name
        for column in columns:
            self._adding[name][column if name else None] |= visit.bit

    def at(self, visit: Visit, given: Any) -> PlannedTable | None:
        """With every column that it may have by then. None if that isn't settled, or it won't be there."""
        if isinstance(given, EarlierResult) and given.path == ("tableName",):
            given = self._names.get(given.step.number)
        earlier = visit.may_follow
        if (name := _name(given)) is None or (self._adding[name][None] | self._adding[None][None]) & earlier:
            return None
        stored, is_new = self._stored(name), bool(self._creating[name] & earlier)
        if not (stored or is_new or self._importing[name] & earlier):
            return None
        added = (self._column(column) for column, steps in self._adding[name].items() if steps & earlier)
        columns = [*(stored.spec.columns if stored else ()), *added]
        return PlannedTable(TableSpec.model_construct(table_name=name, columns=columns), is_new)


class Field(NamedTuple):
    place: Path
    """Within the arguments."""
    values: dict[str, Any]
    """As the step leaves them. Any may be Unknown."""


class PlannedForm(NamedTuple):
    code: str | None = None
    table_name: Any = None
    fields: dict[str, dict[str, Any]] | None = None
    """By name. None if they aren't settled."""


class Drafts:
    """`save` and `update` give the form, and the fields that the step sets."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._stored = cache(self._read)
        self._editing: _Steps = defaultdict(int)
        self._left_by: dict[int, PlannedForm] = {}

    def save(self, visit: Visit, args: dict[str, Any]) -> tuple[PlannedForm, list[Field]]:
        fields = _entries(args.get("fields"), "fields")
        draft = PlannedForm(_name(args.get("code")), args.get("mainTable"), {})
        return self._note(visit, draft, fields), fields

    def update(self, visit: Visit, args: dict[str, Any]) -> tuple[PlannedForm, list[Field]]:
        draft, patch = self._before(visit, args.get("code") or args.get("id")), args.get("patch")
        fields = []
        entries = patch.get("formFields", []) if isinstance(patch, dict) else UNSETTLED
        for place, changes in _entries(entries, "patch", "formFields"):
            if draft.fields is not None and isinstance(changes.get("field"), str):
                before = draft.fields.get(changes["field"].strip(), {})
            else:
                before = {"column": UNSETTLED, "options": UNSETTLED}
            # Without both of these it would change a field that the form lacks, which V4 reports.
            if before or {"widget", "title"} <= changes.keys():
                fields.append(Field(place, before | changes))
        return self._note(visit, draft, fields), [each for each in fields if not each.values.get("remove")]

    def _note(self, visit: Visit, draft: PlannedForm, fields: list[Field]) -> PlannedForm:
        values = [each.values for each in fields]
        settled = all(
            isinstance(each.get("field"), str) and each.get("remove") in (None, False) for each in values
        )
        if draft.fields is not None and settled:
            draft = draft._replace(fields=draft.fields | {each["field"].strip(): each for each in values})
        else:
            draft = draft._replace(fields=None)
        self._editing[draft.code] |= visit.bit
        self._left_by[visit.number] = draft
        return draft

    def _before(self, visit: Visit, reference: Any) -> PlannedForm:
        if isinstance(reference, EarlierResult) and reference.path in (("id",), ("code",)):
            reference = self._left_by.get(reference.step.number, PlannedForm()).code
        if not isinstance(reference, str | int):
            return PlannedForm()
        draft = self._stored(reference)
        edits, heeded = (self._editing[draft.code] | self._editing[None]) & visit.may_follow, 0
        if sure := self._editing[draft.code] & visit.must_follow if draft.code else 0:
            last = self._subject.outlined.visits[sure.bit_length() - 1]
            draft, heeded = self._left_by[last.number], last.must_follow | last.bit
        return draft._replace(fields=None) if edits & ~heeded else draft

    def _read(self, reference: str | int) -> PlannedForm:
        identity = self._subject.identity
        if not (
            identity.can(drafts.UPDATE) and (form := lookup.find_or_none(Rehearsal(identity), reference))
        ):
            return PlannedForm(_name(reference))
        return PlannedForm(
            form.key, form.table.name, {each.field: vars(each) for each in specs.parse(form.draft)}
        )


def _entries(entries: Any, *place: str) -> list[Field]:
    """Null counts as left out. What isn't settled is a field of which nothing is known."""
    unsettled = {"field": UNSETTLED}
    return [
        Field(
            (*place, index),
            {key: value for key, value in entry.items() if value is not None}
            if isinstance(entry, dict)
            else unsettled,
        )
        for index, entry in enumerate(entries if isinstance(entries, list) else [UNSETTLED])
    ]


def _name(value: Any) -> str | None:
    return value.strip().lower() if isinstance(value, str) else None


def _column_names(columns: Any) -> list[str | None]:
    if not isinstance(columns, list):
        return [None]
    return [_name(each.get("columnName")) if isinstance(each, dict) else None for each in columns]
