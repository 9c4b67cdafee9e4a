"""The short, unstreamed model call that `intent` and `suggestions` both make."""

from time import monotonic

from agent_platform.guards.fence import Fence
from agent_platform.llm.calls import chat
from planner.assistant.turn_state import Turn

TIMEOUT_SECONDS = 20
# Far more than either reply needs, because a model may reason first.
MAX_TOKENS = 1000
EXCERPT_CHARS = 2000


def ask(turn: Turn, scene: str, fence: Fence, instructions: str, lines: list[str]) -> str:
    turn.keep_alive()
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": "\n".join(lines)}]
    return chat(
        turn.identity,
        fence.explained(messages),
        purpose=turn.purpose(scene),
        model=turn.agent.model_id,
        temperature=0,
        max_tokens=MAX_TOKENS,
        deadline=monotonic() + TIMEOUT_SECONDS,
    ).text
