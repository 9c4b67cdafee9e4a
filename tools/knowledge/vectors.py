"""Embed, store and compare passages' vectors, which have unit length and are cached in each process."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from cachetools import RRCache
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from agent_platform.errors import PlatformError
from agent_platform.llm import calls
from agent_platform.llm.calls import Purpose
from agent_platform.tenancy.identity import Identity
from tools.knowledge.index import BLOCK_SLOTS, NO_SCORES, Scores
from tools.knowledge.models import Block, KnowledgeBase

CACHE_BYTES = 512 * 1024 * 1024

_NUMBER = np.dtype("<f4")
Matrix = NDArray[np.float32]


class _Loaded(NamedTuple):
    version: tuple[str, str, int]
    slots: NDArray[np.int64]
    matrix: Matrix


# Evicting at random: a base that is too large would never hit under LRU, as each query reads all its blocks.
_cache: RRCache[int, _Loaded] = RRCache(CACHE_BYTES, getsizeof=lambda loaded: loaded.matrix.nbytes + 10_000)
_cache_lock = threading.Lock()


def embed(
    identity: Identity,
    base: KnowledgeBase,
    texts: list[str],
    purpose: Purpose,
    deadline: float,
    on_usage: Callable[[calls.Usage], object] | None = None,
) -> Matrix:
    """Embed texts with the base's model, and return a matrix with one unit vector for each."""
    rows = calls.embed(
        identity, texts, purpose=purpose, model=base.embedding_model_id, deadline=deadline, on_usage=on_usage
    )
    now = KnowledgeBase.rows.of(base.tenant_id).select_related("embedding_model").filter(pk=base.pk).first()
    if now is None or now.space != base.space:
        raise PlatformError(
            "KNOWLEDGE_MODEL_CHANGED", _("The embedding model was changed meanwhile."), status=409
        )
    matrix = np.array(rows, float)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    return (matrix / np.where(lengths, lengths, 1)).astype(_NUMBER)


def store(base: KnowledgeBase, space: str, slots: Sequence[int], matrix: Matrix) -> None:
    for slot, vector in zip(slots, matrix, strict=True):
        base.passages.filter(slot=slot).update(space=space, vector=vector.tobytes())
    base.blocks.filter(number__in={slot // BLOCK_SLOTS for slot in slots}).update(stamp=uuid4().hex)


def scores(base: KnowledgeBase, blocks: Sequence[Block], query: Matrix) -> Scores:
    """Return the query's cosine with each passage that has a vector in `base.space`.

    Negative ones count as 0.
    """
    if not blocks:
        return NO_SCORES
    space = base.space
    slots, cosines = [], []
    for block in blocks:
        loaded = _load(base, block, space, len(query))
        slots.append(loaded.slots)
        # Row by row, not `@`: BLAS's threads would spin on every core, for work that memory bounds.
        cosines.append(np.vecdot(loaded.matrix, query))
    # Short of 1, so that keywords can still tell two perfect matches apart.
    return Scores(np.concatenate(slots), np.concatenate(cosines).clip(0, 0.99999))


def _load(base: KnowledgeBase, block: Block, space: str, dimensions: int) -> _Loaded:
    version = (block.stamp, space, dimensions)
    with _cache_lock:
        loaded = _cache.get(block.pk)
    if loaded and loaded.version == version:
        return loaded
    first = block.number * BLOCK_SLOTS
    rows = base.passages.filter(slot__range=(first, first + BLOCK_SLOTS - 1), space=space)
    # A server may put another model behind the same name, and then only the length tells.
    found = {
        slot: vector
        for slot, vector in rows.values_list("slot", "vector")
        if vector and len(vector) == dimensions * _NUMBER.itemsize
    }
    matrix = np.frombuffer(b"".join(found.values()), _NUMBER).reshape(len(found), dimensions)
    loaded = _Loaded(version, np.fromiter(found, int), matrix)
    with _cache_lock, suppress(ValueError):  # Larger than the whole cache.
        _cache[block.pk] = loaded
    return loaded
