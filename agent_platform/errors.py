"""The one exception that is meant for users: in a reply, in a terminal, or on a failed step."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

from agent_platform.i18n import gettext as _
from agent_platform.i18n import joined


class PlatformError(Exception):
    """An error with a stable `code`, and a message that names the place, the cause and the fix.

    The other arguments tell the engine what to do with a step that fails with it:

    - `retryable`: it is transient, as a 503 is. `retry_after` is the least that a retry waits, in seconds.
    - `unsafe_to_repeat`: part of the work may be done, as after a 500, so only a read or an idempotent
      write is retried.
    - `in_doubt`: the request may have been sent, and got no definite answer.
    - `details`: JSON values that the step's error variable has beside `code` and `message`.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        status: int = 400,
        data: Any = None,
        retryable: bool = False,
        retry_after: float | None = None,
        unsafe_to_repeat: bool = False,
        in_doubt: bool = False,
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
        self.data = data
        self.retryable = retryable
        self.retry_after = retry_after
        self.unsafe_to_repeat = unsafe_to_repeat
        self.in_doubt = in_doubt
        self.details = details or {}


def listing(names: Iterable[object], most: int = 20) -> str:
    """Return the names joined for a message, sorted, and with a count in place of those beyond `most`."""
    ordered = sorted(str(name) for name in names)
    shown = joined(ordered[:most]) or _("(none)")
    if len(ordered) <= most:
        return shown
    return _("%(names)s and %(count)d more") % {"names": shown, "count": len(ordered) - most}


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known names, or else all of them."""
    if not (names := sorted(known)):
        return _("Check its spelling.")
    # Capitals and full-width letters are a slip of the keyboard, and count for nothing.
    typed = normalize("NFKC", wrong[:100]).casefold()
    if near := get_close_matches(wrong[:100], names) or (typed != wrong and get_close_matches(typed, names)):
        return _("Did you mean %(names)s?") % {"names": joined(near)}
    return _("Choose from: %(names)s.") % {"names": listing(names)}
