"""Counts the tokens that a request used, by the provider's report or else by an estimate."""

import math
from collections import Counter
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from agent_platform.llm.replies import Usage

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_COUNTED_APART = ("cache_read_input_tokens", "cache_creation_input_tokens", "cache_write_tokens")


class _Counts(BaseModel):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None


def reported(model_id: int, usage: Any) -> Usage | None:
    """Return the usage that a server reported, or None if it is missing, malformed or zero."""
    try:
        counts = _Counts.model_validate(usage)
    except ValidationError:
        return None
    completion = counts.completion_tokens or 0
    prompt = counts.prompt_tokens or max((counts.total_tokens or 0) - completion, 0)
    # Some providers count reasoning in the total alone, and some send zeros for "not counted".
    total = max(counts.total_tokens or 0, prompt + completion)
    return Usage(model_id, prompt, completion, total, "PROVIDER") if total else None


def read_by_server(usage: Any) -> int:
    """Return how many tokens of the prompt a server says that it read, cached or not, or else 0."""
    if not isinstance(usage, dict):
        return 0
    details = usage.get("prompt_tokens_details")
    given = {**usage, **(details if isinstance(details, dict) else {})}
    counts = Counter({key: value for key, value in given.items() if isinstance(value, int)})
    prompt = counts["prompt_tokens"]
    # OpenAI counts cached tokens within the prompt's. A server that reports more of them counts them apart.
    if (cached := max(counts["cached_tokens"], counts["prompt_cache_hit_tokens"])) > prompt:
        prompt += cached
    prompt += sum(counts[key] for key in _COUNTED_APART)
    return max(prompt, counts["total_tokens"] - counts["completion_tokens"])


def estimated(model_id: int, sent: str, received: str = "") -> Usage:
    prompt, completion = _tokens_in(sent), _tokens_in(received)
    return Usage(model_id, prompt, completion, prompt + completion, "ESTIMATED")


def _tokens_in(text: str) -> int:
    """Estimate a text's tokens: one for four ASCII characters, and one for any other character."""
    in_ascii = len(text.encode("ascii", errors="ignore"))
    return math.ceil(in_ascii / 4) + len(text) - in_ascii
