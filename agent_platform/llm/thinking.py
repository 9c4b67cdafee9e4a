"""Reasoning that comes in the text itself, between <think> tags."""

from agent_platform.llm.replies import Delta, DeltaKind

OPEN, CLOSE = "<think>", "</think>"


def split(text: str) -> tuple[str, str]:
    """The answer and the reasoning."""
    thought, closed, answer = text.lstrip().partition(CLOSE)
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    if thought.startswith(OPEN) or (closed and OPEN not in thought):
        return answer.lstrip(), thought.removeprefix(OPEN).strip()
    return text, ""


def before_partial(text: str, mark: str) -> tuple[str, str]:
    """Splits off the end of a text that may yet grow into `mark`."""
    for start in range(max(len(text) - len(mark) + 1, 0), len(text)):
        if mark.startswith(text[start:]):
            return text[:start], text[start:]
    return text, ""


class Splitter:
    """`split` for a text that arrives in pieces. What precedes a lone closing tag has passed as text."""

    def __init__(self) -> None:
        self._kind: DeltaKind | None = None
        self._held = ""
        self._at_start = True

    def feed(self, piece: str) -> list[Delta]:
        text, self._held = self._held + piece, ""
        if self._at_start:
            text = text.lstrip()
        if self._kind is None:
            if text.startswith(OPEN):
                self._kind = "reasoning"
                return self.feed(text.removeprefix(OPEN))
            if OPEN.startswith(text):
                self._held = text
                return []
            self._kind = "text"
        if self._kind == "reasoning":
            thought, closed, answer = text.partition(CLOSE)
            if closed:
                self._kind, self._at_start = "text", True
                return [("reasoning", thought), *self.feed(answer)]
            text, self._held = before_partial(text, CLOSE)
        self._at_start = self._at_start and not text
        return [(self._kind, text)]

    def flush(self) -> list[Delta]:
        return [(self._kind or "text", self._held)]
