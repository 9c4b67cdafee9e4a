"""Detects that a server dropped part of its input, which shows only in its count of tokens.

No tokenizer is at hand, so the count is compared with one that every tokenizer would exceed.
"""

import math
import re
from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from agent_platform.llm import tokens
from agent_platform.llm.replies import ModelError

SMALLEST_CONTEXT = 128
"""A count below this is a placeholder, or what was left after a cache: no context is so short."""
TOKENS_PER_PIECE = 0.7
"""The lowest ratio that is believed. Tokenizers give about 1, or more."""

_HAN_AND_HANGUL = r"\u3400-\u9fff\uac00-\ud7af"
_OTHER_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff"  # Thai, Lao and kana.
_PUNCTUATION = r"!-/:-@\[-`{-~"
_PIECE = re.compile(
    rf"[{_HAN_AND_HANGUL}]{{1,2}}|[{_OTHER_UNSPACED}]{{1,4}}|[0-9]{{1,3}}"
    rf"|[{_PUNCTUATION}]?[^\s0-9{_PUNCTUATION}{_HAN_AND_HANGUL}{_OTHER_UNSPACED}]+|[{_PUNCTUATION}]+"
)
_REPEAT = re.compile(r"(.)\1{2,}+")


def check(texts: Iterable[object], usage: Any) -> None:
    """Fail if the server's `usage` counts far fewer tokens than the texts that it was sent must have."""
    sent = "\n".join(text for text in texts if isinstance(text, str))
    counted = tokens.read_by_server(usage)
    if counted < SMALLEST_CONTEXT or _is_guess(counted, sent):
        return
    pieces = sum(1 for _piece in _PIECE.finditer(_REPEAT.sub(r"\1", sent)))
    if counted < pieces * TOKENS_PER_PIECE:
        message = _(
            "The server read only %(counted)s of about %(sent)s tokens, and dropped the rest. Raise its "
            "context length (in Ollama: OLLAMA_CONTEXT_LENGTH, or num_ctx in a Modelfile), or send less."
        )
        raise ModelError(
            "MODEL_PROMPT_TRUNCATED", message % {"counted": f"{counted:,}", "sent": f"{pieces:,}"}
        )


def _is_guess(counted: int, sent: str) -> bool:
    """Tell whether this is the count of a server that has no tokenizer, and goes by words or characters."""
    return any(math.isclose(counted, guess, rel_tol=0.03) for guess in (len(sent.split()), len(sent) / 4))
