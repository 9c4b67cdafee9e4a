"""Sends spans to an OpenTelemetry collector, if the OTEL_ variables name one.

A span is sent once it is over, and nothing is kept open meanwhile. Its id and its parent's are hashes of what
the database holds, so any process can send any span of a run, however long ago its parent began.

While tracing is off, nothing of the library is imported. A span holds ids, codes and counts, and never a
value, a message or a label that a user wrote.
"""

import logging
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from agent_platform.monitoring.tracing import configuration

if TYPE_CHECKING:
    from agent_platform.monitoring.tracing.exporter import Exporter

logger = logging.getLogger(__name__)

enabled = configuration.is_asked_for() and configuration.can_send()
"""Test this before building a span."""

_exporter: "Exporter | None" = None
_lock = threading.Lock()


class SpanId(NamedTuple):
    trace: int
    span: int

    @classmethod
    def of(cls, trace_key: str, *span_key: object) -> "SpanId":
        """Return the id for these keys, the same in every process. With no span key, it is the root's."""
        return cls(_hashed(trace_key, 16), _hashed("\n".join(map(str, (trace_key, *span_key))), 8))

    @classmethod
    def random(cls, parent: "SpanId | None") -> "SpanId":
        new = cls.of(os.urandom(16).hex())
        return cls(parent.trace, new.span) if parent else new


@dataclass(frozen=True, slots=True)
class Span:
    name: str
    id: SpanId
    parent: SpanId | None
    begin: datetime
    end: datetime
    attributes: Mapping[str, str | int | None]
    """Those that are None or empty are left out."""
    error_code: str = ""
    is_call: bool = False
    """It is a request to another system."""


_current: ContextVar[SpanId | None] = ContextVar("span", default=None)


@contextmanager
def within(span_id: SpanId) -> Iterator[None]:
    """Make this span `current` in the block, and on the threads that it starts."""
    token = _current.set(span_id)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> SpanId | None:
    return _current.get()


def send(span: Span) -> None:
    """Queue a span for the collector. Never waits for it."""
    if exporter := _exporter or start():
        exporter.send(span)


def start() -> "Exporter | None":
    """Load the library and return the exporter, or None if tracing is off. The first span does so too."""
    global _exporter, enabled
    with _lock:
        if enabled and _exporter is None:
            try:
                from agent_platform.monitoring.tracing.exporter import Exporter

                _exporter = Exporter()
            except Exception as error:
                enabled = False
                logger.error("No trace is sent. Check the OTEL_ variables: %s", error)
        return _exporter


def stop() -> None:
    """Send the spans that are queued, giving the collector a few seconds."""
    if _exporter:
        _exporter.stop()


def _hashed(text: str, size: int) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=size, person=b"trace").digest())
