"""Copies a definition, so that the copy can be published and run beside the original."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from hashlib import sha256
from itertools import count
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.resources import KINDS, Inventory, Reference
from agent_platform.tenancy.identity import Identity
from tools.catalog import Catalog
from workflows.analysis.needs import needs_of
from workflows.definitions import operations as definitions
from workflows.dsl import paths
from workflows.dsl.reader import read
from workflows.models import Definition
from workflows.triggers import secret_rotation
from workflows.triggers.base import Trigger

MAX_NAME_LENGTH = 63


class Renaming(NamedTuple):
    kind: str
    old: str
    new: str


class Copy(NamedTuple):
    draft: Definition
    rewritten: list[Renaming]
    warnings: list[str]


@transaction.atomic
def copy(identity: Identity, definition_id: int, code: str, name: str | None, *, rewrite: bool) -> Copy:
    original = definitions.get(identity, definition_id)
    if definitions.versions_of(identity, code).exists():
        message = _("There is a workflow %(code)s already. Choose another code.") % {"code": code}
        raise PlatformError("WORKFLOW_CODE_TAKEN", message, status=409)
    name = name or _("%(name)s (copy)") % {"name": original.name[:180]}
    dsl = deepcopy(secret_rotation.dsl_with_secret_in_force(original)) | {"id": code, "name": name}
    rewritten, warnings = _rewrite(identity.tenant_id, dsl, code) if rewrite else ([], [])
    draft = definitions.create(identity, dsl, code=code, name=name, description=original.description)
    return Copy(draft, rewritten, warnings)


def _rewrite(tenant_id: int, dsl: dict[str, Any], code: str) -> tuple[list[Renaming], list[str]]:
    """Rename in `dsl` what the workflow creates itself, and return the renamings and the warnings.

    Whatever it only uses stays shared with the original.
    """
    graph = read(dsl)[0]
    references = [need.reference for need in needs_of(graph, Catalog(tenant_id))]
    renamings, warnings = _rename_resources(Inventory(tenant_id), dsl, references, code)
    if isinstance(trigger := graph.trigger, Trigger) and trigger.renamed_in_copies:
        key = _free_name(trigger.key, code, partial(trigger.holder, tenant_id))
        dsl["trigger"].setdefault("config", {})[trigger.renamed_in_copies] = key
        renamings.insert(0, Renaming(trigger.short_name(), trigger.key, key))
    for node in graph.nodes.values():
        scripted = node.spec.config.get(key, "") if (key := node.config.code_key) else ""
        message = _("The script %(id)s mentions %(name)s, and was left as it is.")
        warnings += [
            message % {"id": node.id, "name": each.old} for each in renamings if each.old in scripted
        ]
        if renamings and (called := node.sub_workflow):
            warnings.append(
                _("The sub-workflow %(name)s was not copied, and keeps its own names.") % {"name": called}
            )
    return renamings, list(dict.fromkeys(warnings))


def _rename_resources(
    inventory: Inventory, dsl: dict[str, Any], references: list[Reference], code: str
) -> tuple[list[Renaming], list[str]]:
    """Rename each resource that a step creates, wherever it is named. Return the renamings and warnings."""
    # Not every name is written out: a field may have a default, and a node type may supply an argument.
    written = [each for each in references if paths.find(dsl, each.place) == each.name and not each.templated]
    written_keys = {KINDS[each.kind].key_of(each.name) for each in written}
    renamings, warnings = {}, []
    for each in references:
        if not (each.makes and each.action == "create" and isinstance(each.name, str)):
            continue
        kind, name = KINDS[each.kind], each.name.strip()
        if each.templated:
            warnings.append(_("%(name)s is a template, so it could not be renamed.") % {"name": name})
        elif (key := kind.key_of(each.name)) not in written_keys:
            warnings.append(_("%(name)s is not written out, so it could not be renamed.") % {"name": name})
        elif key not in renamings:
            new = _free_name(name, code, partial(inventory.find, kind.name))
            renamings[key] = Renaming(kind.singular, name, new)
    for each in written:
        if renaming := renamings.get(KINDS[each.kind].key_of(each.name)):
            paths.find(dsl, each.place[:-1])[each.place[-1]] = renaming.new
    return list(renamings.values()), warnings


def _free_name(old: str, code: str, holder_of: Callable[[str], object]) -> str:
    """Return an unused name with the new code in it, so that two copies differ before either has run."""
    candidates = (_fitted(old, code, number) for number in count(1))
    return next(name for name in candidates if not holder_of(name))


def _fitted(old: str, code: str, number: int) -> str:
    name = "_".join(filter(None, [old, *code.split("_"), str(number) * (number > 1)]))
    if len(name) <= MAX_NAME_LENGTH:
        return name
    digest = sha256(jsontext.dumps(name).encode()).hexdigest()[:8]
    return f"{name[: MAX_NAME_LENGTH - 9].rstrip('_')}_{digest}"
