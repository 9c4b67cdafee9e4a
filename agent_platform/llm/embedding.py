"""Sends an embedding request, and checks its vectors."""

import math
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _
from pydantic import BaseModel

from agent_platform.llm import provider, tokens, truncated_prompts
from agent_platform.llm.failover import RequestAttempt
from agent_platform.llm.replies import ModelError

_BYTES_PER_VECTOR = 256 * 1024


class _Item(BaseModel):
    index: int | None = None
    embedding: list[float]


class _Embeddings(BaseModel):
    data: list[_Item]
    usage: Any = None


def send(texts: Sequence[str], dimensions: int | None, attempt: RequestAttempt) -> list[list[float]]:
    """Return the texts' vectors, in order. `dimensions` is the length of the vectors in earlier batches."""
    model = attempt.model
    estimate = tokens.estimated(model.pk, "".join(texts))
    attempt.entry.count(estimate, attempt.deadline)
    with provider.post(model, "/embeddings", {"input": list(texts)}, attempt.deadline) as response:
        response.limits.max_bytes += len(texts) * _BYTES_PER_VECTOR
        reply = response.whole(_Embeddings)
    attempt.usage = tokens.reported(model.pk, reply.usage) or estimate
    if len(reply.data) != len(texts):
        message = _("The server gave %(got)d vectors for %(sent)d texts. Lower the embedding batch size.")
        raise _invalid(message % {"got": len(reply.data), "sent": len(texts)})
    # Gemini leaves out an index of 0, and some servers give none at all.
    items = sorted(reply.data, key=lambda item: item.index or 0)
    if items[-1].index and [item.index or 0 for item in items] != list(range(len(texts))):
        raise _invalid(_("The vectors' indexes don't say which text each belongs to."))
    vectors = [item.embedding for item in items]
    lengths = {len(vector) for vector in vectors} | {dimensions or len(vectors[0])}
    if len(lengths) > 1 or 0 in lengths:
        message = _("The vectors are empty or of different dimensions: %(lengths)s.")
        raise _invalid(message % {"lengths": ", ".join(map(str, sorted(lengths)))})
    if not all(all(map(math.isfinite, vector)) for vector in vectors):
        raise _invalid(_("A vector holds something that is not a finite number."))
    truncated_prompts.check(texts, reply.usage)
    return vectors


def _invalid(message: str) -> ModelError:
    return ModelError("MODEL_REPLY_INVALID", message)
