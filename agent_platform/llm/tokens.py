"""How many tokens a request used: the provider's count, or else an estimate."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from agent_platform.llm.replies import Usage

_Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Counts(BaseModel):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None


def reported(model_id: int, usage: Any) -> Usage | None:
    try:
        counts = _Counts.model_validate(usage)
    except ValidationError:
        return None
    completion = counts.completion_tokens or 0
    prompt = counts.prompt_tokens or max((counts.total_tokens or 0) - completion, 0)
    # Some providers count reasoning in the total alone, and some send zeros for "not counted".
    total = max(counts.total_tokens or 0, prompt + completion)
    return Usage(model_id, prompt, completion, total, "PROVIDER") if total else None


def estimated(model_id: int, sent: str, received: str = "") -> Usage:
    prompt, completion = _tokens_in(sent), _tokens_in(received)
    return Usage(model_id, prompt, completion, prompt + completion, "ESTIMATED")


def _tokens_in(text: str) -> int:
    """Roughly four ASCII characters to a token, and one of any other script."""
    in_ascii = len(text.encode("ascii", errors="ignore"))
    return math.ceil(in_ascii / 4) + len(text) - in_ascii
