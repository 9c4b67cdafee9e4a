"""A query over 50,000 passages, from its text to its five results."""

import json
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import accumulate
from string import ascii_lowercase
from time import monotonic, perf_counter

import numpy as np
from django.db import transaction

from agent_platform.llm.calls import Purpose
from agent_platform.llm.models import LanguageModel
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.identity import Identity
from benchmarks.rounds import Contender
from tools.knowledge import bases, documents, ingestion, progress, retrieval, vectors
from tools.knowledge.models import KnowledgeBase

DOCUMENTS, SECTIONS, WORDS = 500, 100, 120
VOCABULARY = 30_000
DIMENSIONS = 1536

_random = random.Random(0)
_numbers = np.random.default_rng(0)


@contextmanager
def contenders() -> Iterator[list[Contender]]:
    identity = create_tenant("retrieval", None).identity()
    words = ["".join(_random.choices(ascii_lowercase, k=7)) for _word in range(VOCABULARY)]
    usual = " ".join(words[rank] for rank in (20, 100, 500, 2000, 10_000))
    common = " ".join(words[:10])
    with _provider() as url:
        plain, embedded = _filled(identity, "plain", words), _filled(identity, "embedded", words)
        _embed(embedded, url)
        yield [
            _query("keywords", identity, plain, usual),
            _query("keywords, common", identity, plain, common),
            _query("vectors", identity, embedded, usual),
            _query("vectors, common", identity, embedded, common),
        ]


def _filled(identity: Identity, name: str, words: list[str]) -> KnowledgeBase:
    """Return a knowledge base filled by the real ingestion, with words that follow Zipf's law."""
    base = bases.save(KnowledgeBase(tenant_id=identity.tenant_id, name=name))
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in range(DOCUMENTS):
        bodies = (" ".join(_random.choices(words, cum_weights=weights, k=WORDS)) for _each in range(SECTIONS))
        text = "".join(f"## Part {part}\n{body}\n" for part, body in enumerate(bodies))
        documents.store(identity, base, f"{number}.md", text.encode())
    began = perf_counter()
    ingestion.finish(base.documents.all())
    print(f"  Read and indexed {DOCUMENTS} documents in {perf_counter() - began:.0f} s.")
    return base


@transaction.atomic
def _embed(base: KnowledgeBase, url: str) -> None:
    """Store random vectors for the passages. Their values make no difference to the time."""
    model = LanguageModel(tenant_id=base.tenant_id, name="random", kind="embedding", provider_model="random")
    model.base_url = model.trusted_url = url
    model.save()
    base.embedding_model = model
    bases.save(base)
    for document in base.documents.all():
        slots = list(document.passages.values_list("slot", flat=True))
        matrix = _numbers.standard_normal((len(slots), DIMENSIONS), np.float32)
        vectors.store(base, base.space, slots, matrix / np.linalg.norm(matrix, axis=1, keepdims=True))


def _query(name: str, identity: Identity, base: KnowledgeBase, query: str) -> Contender:
    def run() -> None:
        found = retrieval.search(
            identity, base, query, purpose=Purpose("benchmark"), deadline=monotonic() + 60
        )
        assert (len(found.results), found.warnings) == (retrieval.TOP_K, []), found

    held = progress.of_base(base)
    assert held.passages == DOCUMENTS * SECTIONS, held
    began = perf_counter()
    run()
    first = (perf_counter() - began) * 1000
    return Contender(
        name, run, 1, f"{held.passages} passages, {held.embedded} embedded, first query {first:.0f} ms"
    )


@contextmanager
def _provider() -> Iterator[str]:
    """Serve embeddings without delay, so that the figure holds only our side of the call. Yield the URL."""
    vector = _numbers.standard_normal(DIMENSIONS).tolist()
    body = json.dumps({"data": [{"index": 0, "embedding": vector}]}).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            head = f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
            self.wfile.write(head.encode() + body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
