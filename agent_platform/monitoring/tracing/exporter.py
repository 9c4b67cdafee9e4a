"""Hands spans to the OpenTelemetry SDK, which sends them in batches on a thread of its own."""

import atexit
import logging
import os
import sys
import threading
from datetime import datetime
from importlib.metadata import version
from time import monotonic

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import (
    NonRecordingSpan,
    SpanContext,
    SpanKind,
    StatusCode,
    TraceFlags,
    set_span_in_context,
)

from agent_platform import threads
from agent_platform.monitoring.tracing import Span, SpanId, configuration

logger = logging.getLogger(__name__)

SERVICE = "agent-platform"
# A loop makes thousands of steps a second, which would overflow the SDK's default of 2,048.
QUEUE_SIZE = 16_384
STOP_SECONDS = 2.0
WARNING_SECONDS = 60.0


class Exporter:
    def __init__(self) -> None:
        defaults = Resource.create({"service.name": SERVICE, "service.version": version(SERVICE)})
        self._ids = _GivenIds()
        # Not the global provider, or libraries would add spans of their own, with URLs and exceptions.
        self._provider = TracerProvider(
            resource=defaults.merge(OTELResourceDetector().detect()),
            id_generator=self._ids,
            shutdown_on_exit=False,
        )
        exporter = (
            ConsoleSpanExporter(out=sys.stderr) if configuration.is_for_console() else OTLPSpanExporter()
        )
        size = None if os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") else QUEUE_SIZE
        self._provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=size))
        self._tracer = self._provider.get_tracer("agent_platform")
        library_logger = logging.getLogger("opentelemetry")
        library_logger.handlers, library_logger.propagate = [_OccasionalWarning()], False
        # The SDK's own shutdown waits half a minute for a dead collector, and no thread can start at exit.
        self._stopping = threading.Event()
        self._stopper = threads.start("traces", self._shut_down_when_asked, inherit=False)
        atexit.register(self.stop)

    def send(self, span: Span) -> None:
        self._ids.next.id = span.id
        attributes = {**span.attributes, "error.type": span.error_code}
        made = self._tracer.start_span(
            span.name,
            self._context_of(span.parent) if span.parent else Context(),
            SpanKind.CLIENT if span.is_call else SpanKind.INTERNAL,
            {name: value for name, value in attributes.items() if value is not None and value != ""},
            start_time=_nanoseconds(span.begin),
        )
        if span.error_code:
            made.set_status(StatusCode.ERROR)
        made.end(_nanoseconds(span.end))

    def stop(self) -> None:
        if not self._stopping.is_set():
            self._stopping.set()
            self._stopper.join(STOP_SECONDS)

    def _shut_down_when_asked(self) -> None:
        self._stopping.wait()
        self._provider.shutdown()

    def _context_of(self, parent: SpanId) -> Context:
        """Return a parent's context. The samplers go by the trace's id, so its root gets the same verdict."""
        verdict = self._provider.sampler.should_sample(Context(), parent.trace, "")
        flags = TraceFlags(TraceFlags.SAMPLED if verdict.decision.is_sampled() else TraceFlags.DEFAULT)
        return set_span_in_context(NonRecordingSpan(SpanContext(*parent, False, flags)), Context())


class _GivenIds(IdGenerator):
    """Gives a span the ids that its thread has just put in `next.id`."""

    def __init__(self) -> None:
        self.next = threading.local()

    def generate_trace_id(self) -> int:
        return self.next.id.trace

    def generate_span_id(self) -> int:
        return self.next.id.span


class _OccasionalWarning(logging.Handler):
    """Logs the SDK's complaints once a minute. It makes several for each batch that a collector misses."""

    _quiet_until = 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if monotonic() >= self._quiet_until:
            self._quiet_until = monotonic() + WARNING_SECONDS
            logger.warning("Traces may be lost. Check the collector. %s", record.getMessage())


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1e6) * 1000
