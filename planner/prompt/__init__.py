"""What the model is told: first what is the same for everyone, so that providers can cache it."""

from typing import Any

from agent_platform import resources
from agent_platform.guards.fence import Fence
from agent_platform.tenancy.identity import Identity
from tools import gateway
from workflows.api.previews import FindingView

Message = dict[str, Any]


def opening(identity: Identity, question: str, base: dict[str, Any]) -> list[Message]:
    fence = Fence()
    manual = "\n".join((resources.DOCS / name).read_text() for name in ("dsl.md", "nodes.md"))
    tools = {tool.name: tool.args_schema for tool in gateway.available(identity)}
    parts = {"Tools": tools, "Definition to revise": base, "Request": question}
    text = "\n".join(f"# {title}\n{fence.around(part, title)}" for title, part in parts.items() if part)
    system = f"Reply with one workflow definition, as JSON.\n{manual}"
    return fence.explained([{"role": "system", "content": system}, {"role": "user", "content": text}])


def repair(reply: str, errors: list[FindingView]) -> list[Message]:
    found = Fence().around([error.model_dump() for error in errors], "errors")
    return [{"role": "assistant", "content": reply}, {"role": "user", "content": f"Mend these: {found}"}]
