"""Find the passages that answer a query, by keywords and, where the base has a model, by vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

import numpy as np
from django.utils.translation import gettext as _

from agent_platform import surrogates
from agent_platform.errors import PlatformError
from agent_platform.llm import failure_causes
from agent_platform.llm.calls import Purpose, Usage
from agent_platform.tenancy.identity import Identity
from agent_platform.validation import StrictModel
from tools.knowledge import bases, index, terms, vectors
from tools.knowledge.index import NO_SCORES, Scores
from tools.knowledge.models import Block, KnowledgeBase

TOP_K = 5
MAX_TOP_K = 50
THRESHOLD = 0.2
QUERY_CHARACTERS = 1000
QUERY_TERMS = 100
EMBEDDING_SECONDS = 15
_READS = 3


class FoundPassage(StrictModel):
    document_id: int
    title: str
    source: str
    """The file's name, or its path in the folder that was synced."""
    url: str | None
    """Only where the base has a base URL."""
    heading: str
    """The headings above the passage, as in "Leave > Sick leave"."""
    text: str
    score: float
    """From 0 to 1."""


@dataclass(slots=True)
class Retrieved:
    results: list[FoundPassage] = field(default_factory=list)
    """The passages, best first."""
    warnings: list[str] = field(default_factory=list)
    usage: Usage | None = None
    """The tokens spent on embedding the query."""


def search(
    identity: Identity,
    base: KnowledgeBase,
    query: str,
    *,
    top_k: int = TOP_K,
    threshold: float = THRESHOLD,
    purpose: Purpose,
    deadline: float,
) -> Retrieved:
    """Return the best passages for a query. The caller checks who may search.

    It may call a model, so call it outside any transaction.
    """
    base, found = bases.get(identity.tenant_id, base.pk), Retrieved()
    query, wanted = _within_limits(query, found)
    vector = _embedded(identity, base, query, purpose, deadline, found)
    for _read in range(_READS):
        blocks = list(base.blocks.filter(passage_count__gt=0))
        by_keywords = index.scores(base, blocks, wanted) if blocks else NO_SCORES
        by_vectors = NO_SCORES if vector is None else vectors.scores(base, blocks, vector)
        best = _best(by_keywords, by_vectors, top_k, threshold)
        found.results = _results(base, best)
        # Otherwise a document was replaced between the index and its passages.
        if len(found.results) == len(best):
            break
    found.warnings += _coverage_warnings(base, blocks, None if vector is None else len(by_vectors.slots))
    return found


def _within_limits(query: str, found: Retrieved) -> tuple[str, list[str]]:
    if not (query := query.strip()):
        raise PlatformError("KNOWLEDGE_QUERY_EMPTY", _("The query is empty. Say what to look for."))
    beginning = surrogates.replace(query[:QUERY_CHARACTERS])
    wanted = terms.of_query(beginning)
    if len(query) > QUERY_CHARACTERS or len(wanted) > QUERY_TERMS:
        message = _("Only the query's beginning was used: %(characters)d characters, or %(terms)d keywords.")
        found.warnings.append(message % {"characters": QUERY_CHARACTERS, "terms": QUERY_TERMS})
    return beginning, wanted[:QUERY_TERMS]


def _embedded(
    identity: Identity, base: KnowledgeBase, query: str, purpose: Purpose, deadline: float, found: Retrieved
) -> vectors.Matrix | None:
    if base.embedding_model is None:
        return None
    # A model that hangs must leave time for the keywords.
    now = monotonic()
    deadline = now + min(EMBEDDING_SECONDS, (deadline - now) * 0.8)
    try:
        return vectors.embed(identity, base, [query], purpose, deadline, partial(setattr, found, "usage"))[0]
    except PlatformError as error:
        message = _("Only keywords were searched, because the query could not be embedded. %(cause)s")
        found.warnings.append(message % {"cause": failure_causes.message_for(identity, error)})
        return None


def _best(by_keywords: Scores, by_vectors: Scores, top_k: int, threshold: float) -> dict[int, float]:
    """Return the best scores by slot.

    The two kinds merge as independent chances, so either alone can match.
    """
    slots, positions = np.unique(np.concatenate([by_keywords.slots, by_vectors.slots]), return_inverse=True)
    miss_chance = np.ones(len(slots))
    np.multiply.at(miss_chance, positions, 1 - np.concatenate([by_keywords.values, by_vectors.values]))
    merged = (1 - miss_chance).round(4)
    [passing] = np.nonzero((merged >= threshold) & (merged > 0))
    if len(passing) > top_k:
        passing = passing[miss_chance[passing] <= np.partition(miss_chance[passing], top_k - 1)[top_k - 1]]
    chosen = passing[np.argsort(miss_chance[passing], kind="stable")[:top_k]]
    return dict(zip(slots[chosen].tolist(), merged[chosen].tolist(), strict=True))


def _results(base: KnowledgeBase, best: dict[int, float]) -> list[FoundPassage]:
    rows = base.passages.filter(slot__in=list(best)).values_list(
        "slot", "document", "document__title", "document__source", "headings", "text"
    )
    by_slot = {
        slot: FoundPassage(
            document_id=document_id,
            title=title,
            source=source,
            url=base.url_of(source),
            heading=" > ".join(headings),
            text=text,
            score=best[slot],
        )
        for slot, document_id, title, source, headings, text in rows
    }
    return [by_slot[slot] for slot in best if slot in by_slot]


def _coverage_warnings(base: KnowledgeBase, blocks: Sequence[Block], compared: int | None) -> list[str]:
    total = sum(block.passage_count for block in blocks)
    if not total:
        return [_("%(base)s has no passages yet. Upload documents, or see their status.") % {"base": base}]
    if compared is not None and compared < total:
        message = _(
            "%(count)d of %(total)d passages have no vector from this model, and count by keywords alone."
        )
        return [message % {"count": total - compared, "total": total}]
    return []
