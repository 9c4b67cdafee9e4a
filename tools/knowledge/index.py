"""The inverted index, and BM25 over it.

A term's hash picks its bucket, and a passage's slot its block. One row packs the entries of one bucket in
one block. So a query reads one row for each term and block, however common the term is, and a document
rewrites no more than the blocks that it touches.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from math import log, sqrt
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from tools.knowledge import terms
from tools.knowledge.models import Block, Document, KnowledgeBase, Passage, Postings

BLOCK_SLOTS = 1024
BUCKETS = 1024
BATCH_ROWS = 200
K1, B = 1.2, 0.75
FULL_MATCH_TERMS = 8
"""The max number of a query's terms that a passage needs to be a full match."""
UNKNOWN_WEIGHT = 0.7
"""The weight of a query's term that no passage has, as a share of the rarest term's weight."""

_ENTRY = np.dtype(
    [("bucket", "<u2"), ("term", "<u4"), ("offset", "<u2"), ("count", "<u2"), ("length", "<u2")]
)
Entries = NDArray[Any]


class Scores(NamedTuple):
    slots: NDArray[np.int64]
    values: NDArray[np.floating[Any]]


NO_SCORES = Scores(np.empty(0, np.int64), np.empty(0))


def entries_of(text: str) -> Entries:
    """Return a passage's index entries. This is the slow part of indexing, and needs no lock."""
    counts = Counter(terms.of_text(text))
    length = counts.total()
    return np.array([(*_hash(term), 0, count, length) for term, count in counts.items()], _ENTRY)


def add(base: KnowledgeBase, passages: Sequence[Passage], entries: Sequence[Entries]) -> None:
    """Save new passages, each with its entries."""
    block = base.blocks.order_by("number").last() or base.blocks.create(number=0)
    done = 0
    while done < len(passages):
        if block.slots_used == BLOCK_SLOTS:
            block = base.blocks.create(number=block.number + 1)
        fitting = range(done, min(len(passages), done + BLOCK_SLOTS - block.slots_used))
        for offset, position in enumerate(fitting, block.slots_used):
            passages[position].slot = block.number * BLOCK_SLOTS + offset
            entries[position]["offset"] = offset
        new = np.concatenate(entries[fitting.start : fitting.stop])
        buckets = np.unique(new["bucket"]).tolist()
        old = _unpacked(block.postings.filter(bucket__in=buckets).values_list("entries", flat=True))
        _rewrite(base, block, buckets, np.concatenate([old, new]))
        block.slots_used += len(fitting)
        block.passage_count += len(fitting)
        block.term_count += int(new["count"].sum())
        block.save()
        done = fitting.stop
    base.passages.bulk_create(passages, BATCH_ROWS)


def remove(base: KnowledgeBase, document: Document) -> None:
    """Delete a document's passages, with their entries."""
    numbers, offsets = np.divmod(
        np.fromiter(document.passages.values_list("slot", flat=True), int), BLOCK_SLOTS
    )
    for block in base.blocks.filter(number__in=np.unique(numbers).tolist()):
        leaving = offsets[numbers == block.number]
        old = _unpacked(block.postings.values_list("entries", flat=True))
        gone = np.isin(old["offset"], leaving)
        buckets = np.unique(old["bucket"][gone]).tolist()
        _rewrite(base, block, buckets, old[~gone & np.isin(old["bucket"], buckets)])
        block.passage_count -= len(leaving)
        block.term_count -= int(old["count"][gone].sum())
        block.stamp = uuid4().hex
        block.save()
    document.passages.all().delete()


def scores(base: KnowledgeBase, blocks: Sequence[Block], wanted: Sequence[str]) -> Scores:
    """Return BM25 scores from 0 to 1, relative to a passage of average length that has each term once.

    Words that the base lacks lower every score, so that a query on another subject finds nothing.
    """
    total = sum(block.passage_count for block in blocks)
    average_length = sum(block.term_count for block in blocks) / total

    def rarity(holders: int) -> float:
        return log(1 + (total - min(holders, total) + 0.5) / (holders + 0.5))

    weights, gains = {}, np.zeros(len(blocks) * BLOCK_SLOTS)
    for term, (places, counts, lengths) in zip(wanted, _occurrences(base, blocks, wanted), strict=True):
        if len(places):
            weights[term] = rarity(len(places))
            damping = K1 * (1 - B) + lengths * (K1 * B / average_length)
            gains[places] += counts * (weights[term] * (K1 + 1)) / (counts + damping)
    if not weights:
        return NO_SCORES
    unknown = terms.count_unknown(wanted, weights)
    full_match = sum(sorted([*weights.values(), *[rarity(1) * UNKNOWN_WEIGHT] * unknown])[-FULL_MATCH_TERMS:])
    [places] = gains.nonzero()
    ranks, offsets = np.divmod(places, BLOCK_SLOTS)
    slots = np.array([block.number * BLOCK_SLOTS for block in blocks])[ranks] + offsets
    return Scores(slots, np.tanh(gains[places] / full_match) * sqrt(len(weights) / (len(weights) + unknown)))


def _occurrences(
    base: KnowledgeBase, blocks: Sequence[Block], wanted: Sequence[str]
) -> Iterator[tuple[NDArray[np.int64], NDArray[np.uint16], NDArray[np.uint16]]]:
    """Yield three arrays for each term: the places of its passages, its counts, their lengths."""
    hashes = [_hash(term) for term in wanted]
    first_places = {block.pk: rank * BLOCK_SLOTS for rank, block in enumerate(blocks)}
    rows = Postings.rows.of(base.tenant_id).filter(
        block__in=list(first_places), bucket__in={bucket for bucket, _term in hashes}
    )
    by_bucket: dict[int, dict[int, bytes]] = {}
    for block_id, bucket, packed in rows.values_list("block", "bucket", "entries"):
        by_bucket.setdefault(bucket, {})[first_places[block_id]] = bytes(packed)
    for bucket, term in hashes:
        parts = by_bucket.get(bucket, {})
        entries = _unpacked(parts.values())
        starts = np.repeat(np.fromiter(parts, int), [len(part) // _ENTRY.itemsize for part in parts.values()])
        own = entries["term"] == term
        # Field by field, which is several times faster than picking whole entries.
        yield (starts + entries["offset"])[own], entries["count"][own], entries["length"][own]


def _rewrite(base: KnowledgeBase, block: Block, buckets: list[int], entries: Entries) -> None:
    """Replace the contents of these buckets of a block with these entries."""
    entries = entries[np.argsort(entries["bucket"], kind="stable")]
    filled, starts = np.unique(entries["bucket"], return_index=True)
    rows = [
        Postings(block_id=block.pk, bucket=bucket, entries=part.tobytes())
        for bucket, part in zip(filled.tolist(), np.split(entries, starts)[1:], strict=True)
    ]
    block.postings.filter(bucket__in=buckets).delete()
    Postings.rows.of(base.tenant_id).bulk_create(rows, BATCH_ROWS)


def _unpacked(rows: Iterable[Any]) -> Entries:
    return np.frombuffer(b"".join(rows), _ENTRY)


@lru_cache(maxsize=50_000)
def _hash(term: str) -> tuple[int, int]:
    """Return a term's bucket, and its number within that bucket."""
    number, bucket = divmod(int.from_bytes(blake2b(term.encode(), digest_size=8).digest()), BUCKETS)
    return bucket, number % 2**32
