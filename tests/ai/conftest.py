import pytest

from tests.engine.test_promises import crash_before, crashed
from tests.interfaces.conftest import register
from tests.rules.conftest import found
from tests.sandbox.conftest import post, trial
from tests.support.dsl import node

__all__ = ["crash_before", "crashed", "found", "post", "register", "trial"]

TWICE = {"maxAttempts": 2, "backoffMs": 0}


def agent(node_id="look", **keys):
    return node(
        node_id, "agent_loop", **{"goal": "Find it.", "tools": ["echo"], "outputVar": "answer", **keys}
    )


def offered(chat):
    """Return the names of the tools that this request lets the model call."""
    tools = [] if chat.get("tool_choice") == "none" else chat.get("tools", [])
    return [each["function"]["name"] for each in tools]


def told(chat):
    """What the tools have answered, as this request shows it to the model."""
    return [each["content"] for each in chat["messages"] if each["role"] == "tool"]


@pytest.fixture
def override(api, owner):
    return lambda tool, **values: (
        api(owner).post("/agent/config/tool-override", {"tool": tool, **values}).ok()
    )


@pytest.fixture
def lookup(api, owner, register, partner):
    """Adds a read-only custom tool, and gives a function that edits it."""
    register("find", "GET /leads")
    partner.on("GET", "/leads", ["first"])
    made = {"toolKey": "lookup", "description": "Finds leads.", "riskLevel": "READ_ONLY"}
    tool_id = api(owner).post("/agent/tool-def/create", {**made, "config": {"code": "find"}}).ok()
    return lambda **values: api(owner).put("/agent/tool-def/update", {"id": tool_id, **values}).ok()
