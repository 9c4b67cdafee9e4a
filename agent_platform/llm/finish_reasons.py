"""Finish reasons: the many words in which servers say why a reply ended."""

from enum import Enum, auto


class FinishReason(Enum):
    FINISHED = auto()
    TOKEN_LIMIT = auto()
    REFUSED = auto()
    BROKEN_OFF = auto()


_WORDS = {
    FinishReason.FINISHED: "stop tool_calls tool_call tool_use function_call eos eos_token end_turn endturn "
    "stop_sequence complete completed",
    FinishReason.TOKEN_LIMIT: "length max_tokens max_output_tokens model_length "
    "model_context_window_exceeded",
    FinishReason.REFUSED: "content_filter content_filtered refusal sensitive safety recitation blocklist "
    "prohibited_content spii guardrail_intervened",
    FinishReason.BROKEN_OFF: "error abort repetition insufficient_system_resource network_error "
    "timeout cancelled malformed_function_call",
}
_KNOWN = {word: ending for ending, words in _WORDS.items() for word in words.split()}


def of(reason: str) -> FinishReason:
    """Return what a finish reason means. An unknown one gives no grounds to think that the reply is whole."""
    return _known(reason) or FinishReason.BROKEN_OFF


def decisive(so_far: str, given: str | None, native: str | None) -> str:
    """Return the finish reason that holds after one more chunk, or "" while there is none.

    A proxy may add "stop" after a failure, or report "stop" and keep the failure in `native_finish_reason`.
    """
    for reason in (so_far, given, native):
        if reason and _known(reason) not in (None, FinishReason.FINISHED):
            return reason
    # Some servers spell null as a string until the end.
    return given if given and given != "null" else so_far


def _known(reason: str) -> FinishReason | None:
    # Gemini adds its own cause, as in "content_filter: RECITATION".
    return _KNOWN.get(reason.partition(":")[0].strip().lower())
