"""The entry points for calling a model. Call them outside any transaction.

Each takes a `deadline`, which is a time of `time.monotonic`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform import json_schema
from agent_platform.db.prepared import prepared
from agent_platform.errors import suggestion
from agent_platform.llm.failover import ModelCall
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import (
    ChatReply,
    DeltaKind,
    Messages,
    ModelError,
    Purpose,
    ToolCall,
    ToolSpec,
    Usage,
)
from agent_platform.llm.structured import json_in
from agent_platform.tenancy.identity import Identity

__all__ = [
    "ChatReply",
    "ModelError",
    "Purpose",
    "ToolCall",
    "ToolSpec",
    "Usage",
    "chat",
    "embed",
    "find_model",
    "json_in",
]


def chat(
    identity: Identity,
    messages: Messages,
    *,
    purpose: Purpose,
    model: int | str | None = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    deadline: float,
    tools: Sequence[ToolSpec] = (),
    output_schema: dict[str, Any] | None = None,
    on_delta: Callable[[DeltaKind, str], object] | None = None,
) -> ChatReply:
    """Return the reply of the named model, or else of the first enabled one that is up.

    `on_delta` gets each piece of the reply as it arrives. What it raises ends the request and comes out
    unchanged. Keep the reply's `text` and not the sum of the deltas, which may hold reasoning that had no
    opening tag.
    """
    from agent_platform.llm.chat import ChatRequest

    if output_schema is not None:
        try:
            json_schema.check(identity.tenant_id, output_schema)
        except json_schema.UnusableSchemaError as error:
            raise ModelError(error.code, error.message, status=error.status) from None
    request = ChatRequest(messages, temperature, max_tokens, tools, output_schema, on_delta, deadline)
    transcript = "\n\n".join(f"{each['role']}: {each['content']}" for each in messages if each.get("content"))
    choose = partial(_candidates, identity.tenant_id, model, LanguageModel.Kind.CHAT)
    return ModelCall(identity, purpose, deadline, transcript).run(choose, request.send)


def embed(
    identity: Identity,
    texts: Sequence[str],
    *,
    purpose: Purpose,
    model: int | str | None,
    deadline: float,
    on_usage: Callable[[Usage], object] | None = None,
) -> list[list[float]]:
    """Return a vector for each text. There is no failover, as two models' vectors cannot be compared."""
    from agent_platform.llm import embedding

    for number, text in enumerate(texts, 1):
        if not text.strip():
            message = _("Text %(number)d is empty, so it cannot be embedded. Leave it out.")
            raise ModelError("MODEL_INPUT_EMPTY", message % {"number": number}, status=400)
    chosen = find_model(identity.tenant_id, model, LanguageModel.Kind.EMBEDDING)
    vectors: list[list[float]] = []
    for start in range(0, len(texts), chosen.embedding_batch_size):
        batch = texts[start : start + chosen.embedding_batch_size]
        send = partial(embedding.send, batch, len(vectors[0]) if vectors else None)
        vectors += ModelCall(identity, purpose, deadline, "\n\n".join(batch), on_usage).run(
            lambda: [chosen], send
        )
    return vectors


def find_model(
    tenant_id: int, wanted: int | str | None, kind: str = LanguageModel.Kind.CHAT
) -> LanguageModel:
    """Return the enabled model with this name or id. Given None, return the tenant's first."""
    return _candidates(tenant_id, wanted, kind)[0]


def _candidates(tenant_id: int, wanted: int | str | None, kind: str) -> list[LanguageModel]:
    models = _models(tenant_id, str(kind))
    enabled = [model for model in models if model.enabled]
    named = [model for model in models if model.name == wanted]
    named += [model for model in models if str(model.pk) == str(wanted)]
    if named and not named[0].enabled:
        message = _("The model %(name)s is switched off. Enable it under Models, or choose another.")
        raise ModelError("MODEL_DISABLED", message % {"name": named[0].name}, status=409)
    kind_name = LanguageModel.Kind(kind).label.lower()
    if not enabled:
        message = _(
            "No %(kind)s model is enabled. Add one in the admin under Models, or with the command "
            "“agent-platform add_model --tenant CODE --base-url URL --model NAME”."
        )
        raise ModelError("MODEL_NOT_CONFIGURED", message % {"kind": kind_name}, status=409)
    if wanted is not None and not named:
        message = _("There is no %(kind)s model %(name)s. %(fix)s") % {
            "kind": kind_name,
            "name": wanted,
            "fix": suggestion(str(wanted), [model.name for model in enabled]),
        }
        raise ModelError("MODEL_NOT_FOUND", message, status=404)
    return named[:1] or enabled


@prepared
def _models(tenant_id: int, kind: str) -> QuerySet[LanguageModel]:
    return LanguageModel.rows.of(tenant_id).filter(kind=kind).select_related("secret")
