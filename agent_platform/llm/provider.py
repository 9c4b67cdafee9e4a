"""Sends a request to an OpenAI-compatible server. Import this late, because the SDK is slow to load."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic
from typing import Any, TypeVar

import httpx2
import openai
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound
from agent_platform.guards.redaction import CREDENTIAL, redact
from agent_platform.guards.transport import Limits, Transport
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import ModelError, OutageError

Model = TypeVar("Model", bound=BaseModel)

_SENT_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_OUR_CODES = {"OUTBOUND_UNREACHABLE": "MODEL_UNREACHABLE", "OUTBOUND_NO_ANSWER": "MODEL_NO_ANSWER"}
_own_headers: ContextVar[dict[str, str]] = ContextVar("the headers of the model being called")


class ProviderResponse:
    """The response to an accepted request, whose body is still to be read."""

    def __init__(self, reply: httpx2.Response, credentials: list[str]) -> None:
        self._reply, self._credentials = reply, credentials
        self.limits: Limits = reply.extensions["limits"]
        media_type = reply.headers.get("content-type", "").partition(";")[0]
        self.is_stream = media_type.strip().lower() == "text/event-stream"
        # A placeholder such as "ollama" or "none" is no secret, and may well be a word of the answer.
        self.secrets = [each for each in credentials if len(each) >= 16]

    def whole(self, expected: type[Model]) -> Model:
        try:
            content = self._reply.read()
        except PlatformError as error:
            raise _from_transport(error, self._credentials) from None
        return self._parsed(content, expected)

    def events(self, expected: type[Model]) -> Iterator[Model]:
        try:
            for event in httpx2.EventSource(self._reply, max_event_size=None):
                if event.data.strip() == "[DONE]":
                    return
                if event.event == "error":
                    raise _no_answer(self._excerpt(event.data.encode()))
                if event.data.strip():
                    yield self._parsed(event.data.encode(), expected)
        except ModelError:
            raise
        except PlatformError as error:
            raise _from_transport(error, self._credentials) from None

    def _parsed(self, content: bytes, expected: type[Model]) -> Model:
        document = None
        with suppress(PlatformError, ValidationError):
            document = jsontext.loads(content, _("The reply"), max_depth=settings.AGENT_MAX_JSON_DEPTH)
            if not _reports_error(document):
                return expected.model_validate(document)
        if isinstance(document, dict) and document.keys() & {"error", "choices"}:
            raise _no_answer(self._excerpt(content))
        message = _(
            "The reply is not what an OpenAI-compatible server sends. Check the base URL. It began: %(body)s"
        )
        raise ModelError("MODEL_REPLY_INVALID", message % {"body": self._excerpt(content)})

    def _excerpt(self, content: bytes) -> str:
        reply = httpx2.Response(200, content=content, request=self._reply.request)
        return outbound.excerpt(reply, self._credentials)


def _reports_error(document: Any) -> bool:
    """Return whether a reply has an error at its top, or in its choice, where OpenRouter puts one."""
    match document:
        case {"error": error} if error:
            return True
        case {"choices": [{"error": error}, *_others]}:
            return bool(error)
    return False


def _no_answer(body: str) -> OutageError:
    return OutageError("MODEL_CALL_FAILED", _("The server gave no answer: %(body)s") % {"body": body})


@contextmanager
def post(
    model: LanguageModel, path: str, body: dict[str, Any], deadline: float
) -> Iterator[ProviderResponse]:
    key, headers = model.secret.reveal().strip() if model.secret else "", model.extra_headers()
    # Only a header's last word is masked, as an echo of it may leave out the "Bearer".
    credentials = [
        key,
        *(value.split()[-1] for name, value in headers.items() if value and CREDENTIAL.search(name)),
    ]
    if key:
        headers = {"Authorization": outbound.header_value("Authorization", f"Bearer {key}"), **headers}
    body = {**(model.extra_body or {}), **body, "model": model.provider_model}
    with closing(_send(model, path, body, deadline, headers, credentials)) as reply:
        yield ProviderResponse(reply, credentials)


def _send(
    model: LanguageModel,
    path: str,
    body: dict[str, Any],
    deadline: float,
    headers: dict[str, str],
    credentials: list[str],
) -> httpx2.Response:
    client, previous = _client(model.base_url, model.trusted), _own_headers.set(headers)
    try:
        return client.post(
            path,
            cast_to=httpx2.Response,
            content=jsontext.dumps(body).encode(),
            options={"timeout": max(deadline - monotonic(), 0)},
            stream=True,
        )
    except openai.APIStatusError as error:
        failure = _rejection(error.response, credentials)
        failure.provider_status = error.status_code
    except openai.APIConnectionError as error:
        message = _("The reply is not valid HTTP: %(cause)s") % {"cause": error.__cause__}
        failure = ModelError("MODEL_REPLY_INVALID", redact(message, credentials))
    except PlatformError as error:
        failure = _from_transport(error, credentials)
    finally:
        _own_headers.reset(previous)
    # Raised out here, so that it isn't chained to an exception that may quote the key.
    raise failure


def _from_transport(error: PlatformError, credentials: list[str]) -> ModelError:
    kind = OutageError if error.retryable else ModelError
    return kind(_OUR_CODES.get(error.code, error.code), redact(error.message, credentials))


def _rejection(reply: httpx2.Response, credentials: list[str]) -> ModelError:
    status = reply.status_code
    fixes = {
        401: _("Check the API key."),
        402: _("The account has no credit left."),
        403: _("Check the API key, and that it may use this model."),
        404: _("Check the provider's model name, and the base URL, which usually ends in /v1."),
    }
    fix = _("Redirects aren't followed: use the final address as the base URL.") if status < 400 else ""
    message = f"{outbound.status_error(reply, credentials).message} {fixes.get(status, fix)}".strip()
    if outbound.is_retryable_status(status) or status == 402:
        pause = outbound.retry_after(reply)
        return OutageError("MODEL_CALL_FAILED", message, retryable=status != 402, retry_after=pause)
    return ModelError("MODEL_CALL_FAILED", message)


@lru_cache(maxsize=128)
def _client(base_url: str, trusted: bool) -> openai.OpenAI:
    """Return the SDK's client for a server. Tenants may share it, so each request brings its own key."""
    http = httpx2.Client(
        transport=Transport(trusted=trusted),
        trust_env=False,
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        follow_redirects=False,
        event_hooks={"request": [_set_headers]},
    )
    return openai.OpenAI(base_url=base_url, api_key="unused", max_retries=0, http_client=http)


def _set_headers(request: httpx2.Request) -> None:
    """Replace the SDK's headers with the model's. The SDK adds the operator's OPENAI_* variables."""
    for name in set(request.headers) - _SENT_HEADERS:
        del request.headers[name]
    for name, value in _own_headers.get().items():
        request.headers[name] = value
