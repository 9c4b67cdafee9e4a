"""Asks a server a question without waiting on it, so that a check stays quick while that server hangs."""

import logging
import threading
from collections.abc import Callable
from time import monotonic
from typing import Generic, TypeVar

from agent_platform import threads

logger = logging.getLogger(__name__)

T = TypeVar("T")

# A caller waits this long for a new answer, and then takes the last one.
WAIT_SECONDS = 0.3
# A question that has been open for this long has failed.
TIMEOUT_SECONDS = 5.0


class Probe(Generic[T]):
    """A question that is asked on a thread of its own. Whoever asks while it is open shares its answer."""

    def __init__(self, name: str, question: Callable[[], T]) -> None:
        self._name, self._question = name, question
        self._changed = threading.Condition()
        self._asked_at = float("-inf")
        self._is_open = self._was_answered = False
        self._answer: T | None = None

    def answer(self, max_age: float) -> T | None:
        """Return the answer, or None for a failure. Ask again if the last question is `max_age` old."""
        with self._changed:
            if not self._is_open and monotonic() - self._asked_at >= max_age:
                threads.start(self._name, self._ask, inherit=False)
                self._is_open, self._asked_at = True, monotonic()
            wait = WAIT_SECONDS if self._was_answered else TIMEOUT_SECONDS
            self._changed.wait_for(lambda: not self._is_open, self._asked_at + wait - monotonic())
            is_overdue = self._is_open and monotonic() - self._asked_at >= TIMEOUT_SECONDS
            return None if is_overdue else self._answer

    def _ask(self) -> None:
        answer = None
        try:
            answer = self._question()
        except Exception as error:
            if self._answer is not None or not self._was_answered:
                logger.warning("The %s failed: %s", self._name, error)
        with self._changed:
            self._answer, self._is_open, self._was_answered = answer, False, True
            self._changed.notify_all()
