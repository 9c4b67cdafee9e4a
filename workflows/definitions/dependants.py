"""Lists the workflow versions that can run, the unfinished runs and the open gates, with what each needs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache, partial
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache
from django.utils.translation import gettext as _

from agent_platform.resources import KINDS, Inventory, Part, Reference
from agent_platform.resources.dependants import Dependant
from agent_platform.tenancy.identity import Identity
from tools.approvals import processes
from tools.catalog import Catalog
from workflows.analysis.needs import needs_of
from workflows.definitions import validator
from workflows.dsl.graph import Graph
from workflows.dsl.reader import read
from workflows.interpreter.entries import UNFINISHED, WaitKind
from workflows.models import Assignee, Bundle, Definition, Execution, Wait, WebhookSecret
from workflows.triggers import secret_rotation

Text = Definition | Bundle
"""A row that holds definitions which never change, under a digest."""


class _Parsed(NamedTuple):
    references: list[Reference]
    tools: dict[str, Any]
    """What the references depend on in each tool that is named, by the tool's name."""


# Parsing is most of the work of a "Used by" list. The cache's size counts references.
_parsed: LRUCache[str, _Parsed] = LRUCache(200_000, getsizeof=lambda each: len(each.references) + 1)
_lock = Lock()


def of(inventory: Inventory) -> Iterator[Dependant]:
    scan = _Scan(inventory)
    yield from scan.versions()
    yield from scan.runs()
    yield from _gates(inventory.tenant_id)


class _Scan:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._tenant_id = inventory, inventory.tenant_id
        self._catalog = Catalog(self._tenant_id)
        self._definitions: dict[int, Definition] = {row.pk: row for row in inventory.rows("workflows")}
        self._bundles = Bundle.rows.of(self._tenant_id).defer("workflows").in_bulk()
        # A version and its runs have the same text, which is validated once for each state of the database.
        self._errors = cache(_errors)

    def versions(self) -> Iterator[Dependant]:
        """Yield the published versions, and the disabled ones that those still run as `code@version`."""
        live = [row for row in self._definitions.values() if row.status == Definition.Status.PUBLISHED]
        called: set[Definition] = set()
        queue = [row for row in live if not row.trigger_type]
        for row in queue:
            for reference in self._references(row):
                child = _is_call(reference) and self._inventory.find("workflows", reference.name)
                if child and child not in called:
                    called.add(child)
                    queue.append(child)
        history = WebhookSecret.rows.of(self._tenant_id).exclude(replaced_value=None)
        replaced = set(history.values_list("name", flat=True))
        for row in dict.fromkeys([*live, *queue]):
            is_triggered = bool(row.trigger_type) and row.status == Definition.Status.PUBLISHED
            # A trigger runs the sub-workflows that were published with it. A caller takes the present ones.
            texts = self._texts(row, row.bundle_id if is_triggered else None)
            references = [each for text in texts for each in without_own(self._references(text))]
            references = [each for each in references if is_triggered or not _in_trigger(each)]
            follows = not is_triggered or row in called
            yield Dependant(
                "workflows",
                _("workflow"),
                str(row),
                Definition,
                [
                    _secret_in_force(row, each) if _in_trigger(each) and each.name in replaced else each
                    for each in references
                    if each.kind != "workflows" or (follows and _is_call(each))
                ],
                _("Publish a version of each workflow that does without it, and disable the one listed."),
                row=row,
                has_copy_of=[each for each in references if each.kind == "workflows"],
                runs_as=[row.publisher_id] if row.trigger_armed and row.publisher_id else (),
                errors=partial(self._errors_of, texts),
            )

    def runs(self) -> Iterator[Dependant]:
        """Yield one dependant for the unfinished runs of each version and set of sub-workflows."""
        unfinished = Execution.rows.of(self._tenant_id).filter(status__in=UNFINISHED).order_by()
        users = defaultdict(set)
        pins: dict[tuple[Any, ...], set[tuple[str, str]]] = defaultdict(set)
        for *group, user_id, pinned in unfinished.values_list(
            "definition", "bundle", "user", "pinned"
        ).distinct():
            users[tuple(group)].add(user_id)
            pins[tuple(group)].update((pinned or {}).items())
        approvers_in = cache(partial(_pinned_approvers, self._tenant_id))
        for (definition_id, bundle_id), user_ids in users.items():
            # It may have been published and started since the versions were read.
            if (row := self._definitions.get(definition_id)) is None:
                continue
            texts = self._texts(row, bundle_id)
            # What a run makes itself, it needs from then on.
            references = [each for text in texts for each in self._references(text) if each.must_exist]
            needs = [each for each in references if each.kind != "workflows" and not _in_trigger(each)]
            yield Dependant(
                "runs",
                _("unfinished runs"),
                str(row),
                Execution,
                [*needs, *(each for pin in pins[definition_id, bundle_id] for each in approvers_in(*pin))],
                _("Let the runs finish, or cancel them."),
                filters={"definition": row.pk, "status__in": ",".join(UNFINISHED)},
                has_copy_of=list(filter(_is_call, references)),
                runs_as=user_ids - {None},
                errors=partial(self._errors_of, texts),
            )

    def _texts(self, definition: Definition, bundle_id: int | None) -> list[Text]:
        return [definition, self._bundles[bundle_id]] if bundle_id in self._bundles else [definition]

    def _errors_of(self, texts: list[Text], inventory: Inventory) -> dict[Hashable, str]:
        return {place: error for text in texts for place, error in self._errors(text, inventory).items()}

    def _references(self, text: Text) -> list[Reference]:
        with _lock:
            parsed = _parsed.get(text.digest)
        if parsed is None or parsed.tools != self._tools(parsed.tools):
            graphs = [read(dsl)[0] for _code, dsl in _definitions_in(text)]
            references = (each for graph in graphs for each in distinct_references(graph, self._catalog))
            # A sub-workflow's trigger plays no part.
            own = [each for each in references if isinstance(text, Definition) or not _in_trigger(each)]
            names = (use.tool for graph in graphs for node in graph.nodes.values() for use in node.tool_uses)
            parsed = _Parsed(own, self._tools(names))
            with _lock:
                _parsed[text.digest] = parsed
        return parsed.references

    def _tools(self, names: Iterable[str]) -> dict[str, Any]:
        tools = {name: self._catalog.declared(name) for name in names}
        return {name: tool and (tool.needs, tool.args_model, tool.risk) for name, tool in tools.items()}


def distinct_references(graph: Graph, catalog: Catalog) -> list[Reference]:
    """Return a definition's distinct references, each placed only as far as "trigger" or "nodes"."""
    found = []
    for node, reference in needs_of(graph, catalog):
        if reference.templated:
            continue
        names = [part.name for part in reference.parts]
        if node and reference.kind == "tools":
            uses = (use for use in node.tool_uses if (*node.place, *use.tool_at) == reference.place)
            names = [name for use in uses if isinstance(use.args, dict) for name in use.args]
        found.append(
            reference._replace(place=reference.place[:1], parts=tuple(Part(name, ()) for name in names))
        )
    return list(dict.fromkeys(found))


def without_own(references: list[Reference]) -> list[Reference]:
    """Return the references to what must exist before a run, as the definition doesn't make it."""
    keyed = [(KINDS[each.kind].key_of(each.name), each) for each in references]
    made = {key for key, each in keyed if each.makes}
    return [each for key, each in keyed if each.must_exist and key not in made]


def _in_trigger(reference: Reference) -> bool:
    return reference.place == ("trigger",)


def _is_call(reference: Reference) -> bool:
    """Return whether it names a sub-workflow. A workflow that a trigger names is only watched."""
    return reference.kind == "workflows" and not _in_trigger(reference)


def _secret_in_force(definition: Definition, reference: Reference) -> Reference:
    if reference.kind != "secrets":
        return reference
    name = secret_rotation.in_force(definition.tenant_id, definition.code, str(reference.name))
    return reference._replace(name=name)


def _pinned_approvers(tenant_id: int, name: str, version: str) -> list[Reference]:
    """Return what a run's pinned version of a process needs, which a later version may not."""
    prefix, _colon, key = name.partition(":")
    if prefix != "process" or not version.isdecimal():
        return []
    process = processes.versions(tenant_id, key).filter(version=version).first()
    return [each for each in KINDS["processes"].needs(process) if each.kind != "forms"] if process else []


def _definitions_in(text: Text) -> list[tuple[str, Any]]:
    if isinstance(text, Definition):
        return [(text.code, text.dsl)]
    return [(reference.partition("@")[0], each["dsl"]) for reference, each in text.workflows.items()]


def _errors(text: Text, inventory: Inventory) -> dict[Hashable, str]:
    """Validate with every permission, so that no refusal to the publisher hides an error."""
    identity = Identity.operator(inventory.tenant_id)
    errors: dict[Hashable, str] = {}
    for code, dsl in _definitions_in(text):
        report = validator.validate(identity, dsl, code, planned=inventory.planned)
        dry_runs = report.preview.analysis.dry_runs
        # A workflow doesn't need what it makes to stay as it made it.
        makers = {
            (visit.caller or visit.node).id
            for visit in report.preview.outlined.visits
            if visit in dry_runs and dry_runs[visit].conflict
        }
        errors |= {
            (text.digest, code, error.rule, error.path): report.wording.reword(error).message
            for error in report.errors
            if not (error.rule in ("V4", "V5") and error.node_id in makers)
        }
    return errors


def _gates(tenant_id: int) -> Iterator[Dependant]:
    asked = Assignee.rows.of(tenant_id).filter(open_since__isnull=False, wait__kind=WaitKind.CONFIRM.value)
    members = defaultdict(list)
    for code, user_id in asked.values_list("wait__workflow_code", "user").distinct():
        members[code].append(Reference("members", user_id))
    for code, needs in members.items():
        filters = {"workflow_code": code, "kind__exact": WaitKind.CONFIRM.value}
        yield Dependant(
            "gates",
            _("open gates"),
            code,
            Wait,
            needs,
            _("Have the gates answered or reassigned."),
            filters=filters,
        )
