"""Runs every request to a model: admits, logs and sends it, and after an outage retries or fails over."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TypeVar

from django.utils.translation import gettext as _

from agent_platform import clock
from agent_platform.db import pool
from agent_platform.errors import PlatformError
from agent_platform.llm import quotas, spans, usage_log
from agent_platform.llm.models import LanguageModel
from agent_platform.llm.replies import ModelError, OutageError, Purpose, Usage
from agent_platform.monitoring import tracing
from agent_platform.tenancy.admission import admit
from agent_platform.tenancy.identity import Identity

T = TypeVar("T")

BACKOFF_SECONDS: Sequence[float] = (0.5, 2.0)
"""The pause before each further request to the same model."""
MAX_PAUSE_SECONDS = 30.0


@dataclass
class RequestAttempt:
    """The state of one request. Its sender keeps it up to date, so that it is logged however it ends."""

    model: LanguageModel
    deadline: float
    entry: usage_log.UsageEntry
    """Its row in the usage log. The sender counts an estimate there before it sends."""
    usage: Usage | None = None
    text: str = ""
    delivered: bool = False
    """Part of the reply has gone to a listener, so no other reply can take its place."""
    stopped: bool = False
    """The listener raised an exception."""


@dataclass(frozen=True)
class ModelCall:
    """A call to a model, which may take several requests."""

    identity: Identity
    purpose: Purpose
    deadline: float
    input_text: str
    on_usage: Callable[[Usage], object] | None = None
    """Called with the usage of each request."""

    def run(self, choose: Callable[[], list[LanguageModel]], send: Callable[[RequestAttempt], T]) -> T:
        """Return the result of `send` for the first of the chosen models that is up."""
        with self._refusals_logged():
            self._admit()
            models = choose()
        causes: list[str] = []
        failure: ModelError | None = None
        for model in models:
            # Half of the time at most, so that a model that hangs leaves some for the next.
            until = self.deadline if model is models[-1] else (monotonic() + self.deadline) / 2
            for backoff in (*BACKOFF_SECONDS, None):
                if failure:
                    with self._refusals_logged():
                        self._admit()
                attempt = RequestAttempt(
                    model, until, usage_log.UsageEntry(self.identity, self.purpose, model, self.input_text)
                )
                try:
                    return self._logged(attempt, send)
                except ModelError as error:
                    if attempt.stopped:
                        raise
                    failure = error
                cause = _("Model %(name)s: %(cause)s") % {"name": model.name, "cause": failure.message}
                if not isinstance(failure, OutageError) or attempt.delivered:
                    raise _with_causes(failure, [*causes, cause])
                if backoff is None or not _pause(backoff, failure.retry_after or 0, attempt.deadline):
                    break
            causes.append(cause)
        assert failure is not None
        raise _with_causes(failure, causes)

    def _admit(self) -> None:
        admit(self.identity.user_id, self.identity.tenant_id)
        quotas.check(self.identity, self.purpose)

    @contextmanager
    def _refusals_logged(self) -> Iterator[None]:
        try:
            yield
        except PlatformError as error:
            usage_log.UsageEntry(self.identity, self.purpose).settle(None, error.code)
            raise _as_model_error(error) from None

    def _logged(self, attempt: RequestAttempt, send: Callable[[RequestAttempt], T]) -> T:
        error_code, began = "INTERNAL_ERROR", clock.now()
        try:
            result = send(attempt)
            error_code = ""
            return result
        except PlatformError as error:
            if attempt.stopped:
                raise
            timed_out = error.code == "MODEL_NO_ANSWER" and monotonic() >= attempt.deadline
            if timed_out or error.code == "CLIENT_LEFT":
                # We hung up on a server that was at work, and providers charge for that.
                attempt.usage = attempt.usage or attempt.entry.estimate
            failure = _as_model_error(error)
            error_code, failure.usage, failure.text = error.code, attempt.usage, attempt.text
            raise failure from None
        finally:
            if tracing.enabled:
                failed_with = "" if attempt.stopped else error_code
                spans.send(attempt.model, self.purpose, began, attempt.usage, failed_with)
            if self.on_usage and attempt.usage:
                self.on_usage(attempt.usage)
            attempt.entry.settle(attempt.usage, error_code, cancelled=attempt.stopped)


def _pause(backoff: float, retry_after: float, deadline: float) -> bool:
    """Sleep before a retry and return True, or return False if the wait would be too long."""
    seconds = max(retry_after, backoff * random.uniform(0.5, 1))
    if seconds > MAX_PAUSE_SECONDS or monotonic() + seconds >= deadline:
        return False
    pool.release()
    sleep(seconds)
    return True


def _as_model_error(error: PlatformError) -> ModelError:
    if isinstance(error, ModelError):
        return error
    return ModelError(error.code, error.message, status=error.status, retryable=error.retryable)


def _with_causes(error: ModelError, causes: list[str]) -> ModelError:
    error.message = " ".join(causes)
    error.args = (error.message,)
    return error
