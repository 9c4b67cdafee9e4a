"""The planner's prompt. The parts that change least come first, so that providers can cache them."""

from collections import defaultdict
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.guards.fence import Fence
from agent_platform.tenancy.identity import Identity
from agent_platform.tenancy.models import User
from agent_platform.tenancy.resources import contact_details
from planner import draft_validation, time_zone
from planner.prompt import resource_list, static
from planner.prompt.signatures import Signatures, one_line, outline
from tools import gateway
from tools.catalog import Catalog
from tools.registry import TOOLS
from workflows.api.validation import FindingReply
from workflows.models import Definition, Execution

Message = dict[str, Any]

ERRORS_SHOWN = 30


def opening(identity: Identity, question: str, base: Definition | None = None) -> list[Message]:
    fence, dsl = Fence(), _as_written(base.dsl) if base else {}
    asker = resource_list.line(contact_details(User.rows.of(identity.tenant_id).get(pk=identity.user_id)))
    parts = [
        "# Tools\nThose that this person may call: the toolId, its [risk], its result, and then its `args`.\n"
        + _tools(identity, fence)
        + _withheld_tools(identity),
        "# What exists\nAs far as this person may know; a kind without a heading has nothing to show. "
        "Beyond these, use only what the request names exactly.\n"
        + resource_list.text(identity, f"{question} {jsontext.dumps(dsl)}", fence),
        f"# The person\n{fence.around(asker, 'person')}\n{time_zone.today_in_words(identity)}",
    ]
    if base:
        runs = Execution.rows.of(identity.tenant_id).filter(workflow_code=base.code)
        history = "This workflow has run." if runs.exists() else "This workflow has never run."
        parts.append(f"# The definition to revise\n{history}\n{fence.around(dsl, str(base))}")
    task = "Change that definition as this asks:" if base else "Plan a workflow that does this:"
    parts.append(f"# The request\n{task}\n{fence.around(question, _('The request'))}")
    if fence.cuts:
        message = _("%(cause)s Planning from a part of it would lose the rest. Edit it by hand, or split it.")
        raise PlatformError("LIMIT_EXCEEDED", message % {"cause": fence.cuts[0].cause})
    return [{"role": "system", "content": static.text()}, {"role": "user", "content": "\n\n".join(parts)}]


def repair(reply: str, errors: list[FindingReply]) -> list[Message]:
    """Return the messages that ask for a repair. They follow the opening, in place of any earlier attempt."""
    lines = list(map(_line, errors[:ERRORS_SHOWN]))
    found = Fence().around("\n".join(lines), "errors")
    more = f"\nThere are {len(errors) - len(lines)} more." if len(errors) > len(lines) else ""
    request = (
        f"The validator rejected that reply:\n{found}{more}\n"
        "Reply with the whole definition, with every error mended. Drop no part of the request to get past "
        "an error: if it cannot be mended with what is listed, reply with a refusal."
    )
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": request}]


def _line(error: FindingReply) -> str:
    return f"- {error.path or 'reply'}: {error.message} {error.fix}"


def _tools(identity: Identity, fence: Fence) -> str:
    """List the built-in tools. The others are in the resource list, as there may be any number."""
    signatures, lines = Signatures(), []
    for tool in gateway.available(identity):
        if tool.is_built_in:
            declared = tool.declared.description
            about = one_line(declared)
            if tool.description != declared:
                about += f" An administrator adds: {fence.around(tool.description, tool.name)}"
            traits = f"{tool.risk}, undoable" if tool.undo else tool.risk
            result, args = outline(tool.result_schema) or "a value", signatures.of(tool.args_schema)
            lines.append(f"- {tool.name} [{traits}] {about} Gives {result}\n  {args}")
    return "\n".join(lines)


def _withheld_tools(identity: Identity) -> str:
    """List the built-in tools that this person may not call, so that a refusal gives the true cause."""
    by_permissions, tools = defaultdict(list), Catalog(identity.tenant_id)
    for name in sorted(TOOLS):
        tool = tools.resolve(name)
        if tool.enabled and (lacking := [each for each in tool.permissions if not identity.can(each)]):
            by_permissions[" and ".join(lacking)].append(name)
    if not by_permissions:
        return ""
    listed = "; ".join(f"{lacking} for {', '.join(names)}" for lacking, names in by_permissions.items())
    return (
        "\nIf the request needs one of the following tools, refuse: say which permission this person lacks, "
        f"and that an administrator can grant it. They lack {listed}."
    )


def _as_written(base: dict[str, Any]) -> dict[str, Any]:
    """Return a definition without the keys that the model neither writes nor may change."""
    shown = {key: value for key, value in base.items() if key not in ("id", "dslVersion")}
    if isinstance(base.get("nodes"), list):
        shown["nodes"] = list(map(draft_validation.without_user_keys, base["nodes"]))
    return shown
