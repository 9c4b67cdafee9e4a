"""Sends a request to an OpenAI-compatible server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

import httpx2
from django.conf import settings
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext, outbound, transport
from agent_platform.guards.redaction import CREDENTIAL, redact
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import ModelError, OutageError

Model = TypeVar("Model", bound=BaseModel)

# A connection that had gone stale shows it by then. One that ends later may have had its request worked on.
_RESEND_SECONDS = transport.ACKNOWLEDGEMENT_SECONDS + 1
_JSON_HEADERS = {"Accept": "application/json", "Content-Type": "application/json"}
_OUR_CODES = {"OUTBOUND_UNREACHABLE": "MODEL_UNREACHABLE", "OUTBOUND_NO_ANSWER": "MODEL_NO_ANSWER"}


class ProviderResponse:
    """The response to an accepted request, whose body is still to be read."""

    def __init__(self, reply: transport.Reply, credentials: list[str]) -> None:
        self._reply, self._credentials = reply, credentials
        self.limits = reply.limits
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
        stream = httpx2.Response(
            200,
            headers={b"content-type": self._reply.headers["content-type"].encode()},
            content=iter(self._reply),
            request=httpx2.Request("POST", self._reply.request.url),
        )
        try:
            for event in httpx2.EventSource(stream, max_event_size=None):
                if event.data.strip() == "[DONE]":
                    self._reply.discard_rest()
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
        return outbound.excerpt(content, self._reply.name, self._credentials)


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
    request = transport.Request(
        "POST",
        outbound.parse_url(model.base_url.strip().rstrip("/?#") + path),
        _JSON_HEADERS | headers,
        jsontext.dumps(body).encode(),
        model.tenant_id,
        resend_seconds=_RESEND_SECONDS,
        trusted=model.trusted,
    )
    with closing(_send(request, deadline, credentials)) as reply:
        if reply.status >= 300:
            raise _rejection(reply, credentials)
        yield ProviderResponse(reply, credentials)


def _send(request: transport.Request, deadline: float, credentials: list[str]) -> transport.Reply:
    try:
        return transport.send(request, deadline)
    except PlatformError as error:
        failure = _from_transport(error, credentials)
    # Raised out here, so that it isn't chained to an exception that may quote the key.
    raise failure


def _from_transport(error: PlatformError, credentials: list[str]) -> ModelError:
    kind = OutageError if error.retryable else ModelError
    return kind(_OUR_CODES.get(error.code, error.code), redact(error.message, credentials))


def _rejection(reply: transport.Reply, credentials: list[str]) -> ModelError:
    status = reply.status
    fixes = {
        401: _("Check the API key."),
        402: _("The account has no credit left."),
        403: _("Check the API key, and that it may use this model."),
        404: _("Check the provider's model name, and the base URL, which usually ends in /v1."),
    }
    fix = _("Redirects aren't followed: use the final address as the base URL.") if status < 400 else ""
    message = f"{outbound.status_error(reply, credentials).message} {fixes.get(status, fix)}".strip()
    failure = ModelError("MODEL_CALL_FAILED", message)
    if outbound.is_retryable_status(status) or status == 402:
        pause = outbound.retry_after(reply)
        failure = OutageError("MODEL_CALL_FAILED", message, retryable=status != 402, retry_after=pause)
    failure.provider_status = status
    return failure
