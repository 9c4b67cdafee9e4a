"""One request to an OpenAI-compatible server. Import this late, because the SDK is slow to load."""

from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic
from typing import Any

import httpx2
import openai
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import ValidationError

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound
from agent_platform.guards.redaction import redact
from agent_platform.guards.transport import Transport
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import Completion, Messages, ModelError

_SENT_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "authorization",
    "content-length",
    "content-type",
    "user-agent",
}
_OUR_CODES = {"OUTBOUND_UNREACHABLE": "MODEL_UNREACHABLE", "OUTBOUND_NO_ANSWER": "MODEL_NO_ANSWER"}


def complete(
    model: LanguageModel,
    messages: Messages,
    temperature: float | None,
    max_tokens: int | None,
    deadline: float,
) -> Completion:
    parameters: dict[str, Any] = {}
    if temperature is not None and model.accepts_temperature:
        parameters["temperature"] = temperature
    if max_tokens is not None:
        parameters[model.token_limit_parameter] = max_tokens
    body = {**(model.extra_body or {}), **parameters, "model": model.provider_model, "messages": messages}
    key = model.secret.reveal().strip() if model.secret else ""
    reply = _post(model, key, "/chat/completions", body, deadline)
    try:
        answer = jsontext.loads(reply.content, _("The reply"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
    except PlatformError:
        answer = None
    try:
        completion = Completion.model_validate(answer)
    except ValidationError:
        pass
    else:
        # A placeholder such as "ollama" or "none" is no secret, and may well be a word of the answer.
        return completion if len(key) < 16 else Completion.model_validate(redact(answer, [key]))
    shown = {"body": outbound.excerpt(reply, [key])}
    if isinstance(answer, dict) and answer.keys() & {"error", "choices"}:
        raise ModelError(
            "MODEL_CALL_FAILED", _("The server gave no answer: %(body)s") % shown, retryable=True
        )
    raise ModelError(
        "MODEL_REPLY_INVALID",
        _("The reply is not a chat completion. Check the base URL. It began: %(body)s") % shown,
    )


def _post(
    model: LanguageModel, key: str, path: str, body: dict[str, Any], deadline: float
) -> httpx2.Response:
    client = _client(model.base_url, model.trusted)
    authorization = outbound.header_value("Authorization", f"Bearer {key}") if key else openai.omit
    try:
        return client.post(
            path,
            cast_to=httpx2.Response,
            content=jsontext.dumps(body).encode(),
            options={"headers": {"Authorization": authorization}, "timeout": max(deadline - monotonic(), 0)},
        )
    except openai.APIStatusError as error:
        failure = _rejection(error.response, key)
    except openai.APIConnectionError as error:
        message = _("The reply is not valid HTTP: %(cause)s") % {"cause": error.__cause__}
        failure = ModelError("MODEL_REPLY_INVALID", redact(message, [key]))
    except PlatformError as error:
        code = _OUR_CODES.get(error.code, error.code)
        failure = ModelError(code, redact(error.message, [key]), retryable=error.retryable)
    # Raised out here, so that it isn't chained to an exception that may quote the key.
    raise failure


def _rejection(reply: httpx2.Response, key: str) -> ModelError:
    status = reply.status_code
    fixes = {
        401: _("Check the API key."),
        402: _("The account has no credit left."),
        403: _("Check the API key, and that it may use this model."),
        404: _("Check the provider's model name, and the base URL, which usually ends in /v1."),
    }
    fix = _("Redirects aren't followed: use the final address as the base URL.") if status < 400 else ""
    message = f"{outbound.status_error(reply, [key]).message} {fixes.get(status, fix)}"
    return ModelError("MODEL_CALL_FAILED", message.strip(), retryable=outbound.may_pass(status))


@lru_cache(maxsize=128)
def _client(base_url: str, trusted: bool) -> openai.OpenAI:
    """Tenants may share a client, so it holds no key: each request brings its own."""
    http = httpx2.Client(
        transport=Transport(trusted=trusted),
        trust_env=False,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        follow_redirects=False,
        event_hooks={"request": [_drop_other_headers]},
    )
    return openai.OpenAI(base_url=base_url, api_key="unused", max_retries=0, http_client=http)


def _drop_other_headers(request: httpx2.Request) -> None:
    """The SDK adds whatever the operator's OPENAI_* variables hold, whoever the server is."""
    for name in set(request.headers) - _SENT_HEADERS:
        del request.headers[name]
