"""What the designer and the other pages are built from."""

from typing import Any

from agent_platform.api.router import Router
from workflows import contract
from workflows.definitions import QUERY

router = Router()


@router.get("workflow-def/node-io-contract", QUERY)
def node_io_contract() -> dict[str, Any]:
    """The node types and triggers, each with the JSON Schema of its config, in the reader's language."""
    return contract.describe()
