"""A copy of a definition that can be published and run beside the original."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.tenancy.identity import Identity
from tools.approvals import processes
from tools.changes import ChangeKind, Rehearsal
from tools.records.forms import lookup as forms
from tools.records.tables import lookup as tables
from tools.registry import TOOLS, marked_args
from workflows.definitions import operations as definitions
from workflows.dsl.reader import read
from workflows.dsl.triggers import FormEventTrigger, WebhookTrigger
from workflows.models import Definition
from workflows.nodes.approval import ApprovalNode
from workflows.nodes.script import ScriptNode
from workflows.nodes.tool import ToolNode
from workflows.triggers import arming, secret_rotation

MAX_NAME_LENGTH = 63
MAKES = {
    ChangeKind.TABLE_CREATE: "table",
    ChangeKind.FORM_CREATE: "form",
    ChangeKind.PROCESS_DEPLOY: "process",
}
_TAKEN: dict[str, Callable[[Rehearsal, str], object]] = {
    "table": tables.find_or_none,
    "form": forms.find_or_none,
    "process": processes.find,
    "webhook": lambda _rehearsal, path: arming.at_path(path),
}


class Renaming(NamedTuple):
    kind: str
    old: str
    new: str


class Copy(NamedTuple):
    draft: Definition
    rewritten: list[Renaming]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class _Mention:
    """A name where it stands in the JSON."""

    kind: str
    holder: Any
    key: str | int
    makes: bool = False

    @property
    def name(self) -> str:
        return self.holder[self.key].strip()

    @property
    def thing(self) -> tuple[str, str]:
        return self.kind, self.name.lower()


@transaction.atomic
def copy(identity: Identity, definition_id: int, code: str, name: str | None, *, rewrite: bool) -> Copy:
    original = definitions.get(identity, definition_id)
    if definitions.versions_of(identity, code).exists():
        message = _("There is a workflow %(code)s already. Choose another code.") % {"code": code}
        raise PlatformError("WORKFLOW_CODE_TAKEN", message, status=409)
    name = name or _("%(name)s (copy)") % {"name": original.name[:180]}
    dsl = deepcopy(secret_rotation.dsl_with_secret_in_force(original)) | {"id": code, "name": name}
    rewritten, warnings = _rewrite(Rehearsal(identity), dsl, code) if rewrite else ([], [])
    draft = definitions.create(identity, dsl, code=code, name=name, description=original.description)
    return Copy(draft, rewritten, warnings)


def _rewrite(rehearsal: Rehearsal, dsl: dict[str, Any], code: str) -> tuple[list[Renaming], list[str]]:
    """Renames what the workflow makes itself. What it only uses stays shared with the original."""
    mentions = [each for each in _mentions(dsl) if isinstance(each.holder[each.key], str)]
    renamings: dict[tuple[str, str], Renaming] = {}
    warnings = []
    for each in mentions:
        if each.makes and "{{" in each.name:
            warnings.append(_("%(name)s is a template, so it could not be renamed.") % {"name": each.name})
        elif each.makes and each.thing not in renamings:
            renamings[each.thing] = Renaming(each.kind, each.name, _free_name(rehearsal, each, code))
    for each in mentions:
        if renaming := renamings.get(each.thing):
            each.holder[each.key] = renaming.new
    for node in read(dsl)[0].nodes.values():
        scripted = node.config.code if isinstance(node.config, ScriptNode) else ""
        message = _("The script %(id)s mentions %(name)s, and was left as it is.")
        warnings += [
            message % {"id": node.id, "name": each.old} for each in renamings.values() if each.old in scripted
        ]
        if renamings and (called := node.config.calls()):
            warnings.append(
                _("The sub-workflow %(name)s was not copied, and keeps its own names.") % {"name": called}
            )
    return list(renamings.values()), list(dict.fromkeys(warnings))


def _mentions(dsl: dict[str, Any]) -> Iterator[_Mention]:
    graph = read(dsl)[0]
    if isinstance(graph.trigger, WebhookTrigger):
        yield _Mention("webhook", dsl["trigger"]["config"], "path", makes=True)
    elif isinstance(graph.trigger, FormEventTrigger):
        yield _Mention("form", dsl["trigger"]["config"], "formCode")
    for node in graph.nodes.values():
        raw = dsl["nodes"][node.place[1]]
        if isinstance(node.config, ApprovalNode):
            yield _Mention("process", raw["config"], "bpmProcessDefKey")
        elif isinstance(node.config, ToolNode):
            yield from _in_arguments(node.config.tool_id, raw["config"].get("args"))
        if node.spec.compensation and node.spec.compensation.compensate_ref:
            yield from _in_arguments(
                node.spec.compensation.compensate_ref, raw["compensation"].get("before_image")
            )


def _in_arguments(tool_name: str, args: Any) -> Iterator[_Mention]:
    if tool := TOOLS.get(tool_name):
        for path, kind in marked_args(tool.args_schema, "x-names"):
            for holder, key in _at(args, path):
                yield _Mention(kind, holder, key, makes=MAKES.get(tool.kind) == kind)


def _at(holder: Any, path: tuple[str, ...]) -> Iterator[tuple[Any, str | int]]:
    keys: list[Any] = [path[0]] if isinstance(holder, dict) and path[0] in holder else []
    for key in range(len(holder)) if path[0] == "*" and isinstance(holder, list) else keys:
        yield from _at(holder[key], path[1:]) if path[1:] else [(holder, key)]


def _free_name(rehearsal: Rehearsal, mention: _Mention, code: str) -> str:
    """It has the new code in it, so that two copies differ even before either has made anything."""
    candidates = (_fitted(mention.name, code, number) for number in count(1))
    return next(name for name in candidates if not _TAKEN[mention.kind](rehearsal, name))


def _fitted(old: str, code: str, number: int) -> str:
    name = "_".join(filter(None, [old, *code.split("_"), str(number) * (number > 1)]))
    if len(name) <= MAX_NAME_LENGTH:
        return name
    digest = sha256(jsontext.dumps(name).encode()).hexdigest()[:8]
    return f"{name[: MAX_NAME_LENGTH - 9].rstrip('_')}_{digest}"
