"""Sends the span of a request to a model, under OpenTelemetry's names for generative AI."""

from datetime import datetime

from agent_platform import clock
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import Purpose, Usage
from agent_platform.monitoring import tracing
from agent_platform.monitoring.tracing import Span, SpanId


def send(
    model: LanguageModel, purpose: Purpose, began: datetime, usage: Usage | None, error_code: str
) -> None:
    """Send a request's span, as a child of the current step's. Outside a run it is a trace of its own."""
    operation = "chat" if model.kind == LanguageModel.Kind.CHAT else "embeddings"
    attributes = {
        "gen_ai.operation.name": operation,
        # The protocol, as the conventions ask where the server behind it is unknown.
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": model.provider_model,
        "gen_ai.usage.input_tokens": usage.prompt_tokens if usage else None,
        "gen_ai.usage.output_tokens": usage.completion_tokens if usage else None,
        "agent.tenant.id": model.tenant_id,
        "agent.execution.id": purpose.execution_id,
        "agent.model.id": model.pk,
        "agent.scene": purpose.scene,
    }
    name, parent = f"{operation} {model.provider_model}", tracing.current()
    tracing.send(
        Span(name, SpanId.random(parent), parent, began, clock.now(), attributes, error_code, is_call=True)
    )
