"""Separates a reply's answer from reasoning that comes in the same text, between <think> tags."""

import re
from collections.abc import Iterator

from agent_platform.llm.replies import Delta, DeltaKind

OPEN, CLOSE = "<think>", "</think>"

# A tag in code or in quotes is only mentioned.
_QUOTATION = re.compile(
    r"```(?s:.*?)```|~~~(?s:.*?)~~~|``.+?``|`[^`\n]+`|"
    r""""(?:[^"\\\n]|\\.)*+"|\\"|['\u2018\u201c「(]</?think>['\u2019\u201d」)]"""
)
_QUOTATION_OR_TAG = re.compile(f"{_QUOTATION.pattern}|(?P<tag></?think>)")
_OPEN_QUOTATION = re.compile(r"""```|~~~|[`"][^`"\n]*+\Z|['\u2018\u201c「(]\Z""")
_IN_A_SENTENCE = re.compile(
    rf"(?<=[\w,:*-] ){CLOSE}(?![\r\n])|(?<=[\u3400-\u9fff]){CLOSE}(?=[\u3400-\u9fff])|"
    rf"(?<=\*){CLOSE}(?=\*)|{CLOSE}(?=</code>)"
)
_UNQUOTED = re.compile(rf"""(?<![`"]){CLOSE}|{CLOSE}(?![`"])""")


def split(text: str) -> tuple[str, str]:
    """Return the answer and the reasoning."""
    if text.lstrip().startswith(OPEN):
        thought, answer = _at_closing_tag(text.lstrip().removeprefix(OPEN))
        return answer.lstrip(), thought.strip()
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    tag = next((tag for tag in _tags(text) if not _IN_A_SENTENCE.match(text, tag.start())), None)
    if tag is None or tag[0] == OPEN:
        return text, ""
    return text[tag.end() :].lstrip(), text[: tag.start()].strip()


def _at_closing_tag(text: str) -> tuple[str, str]:
    """Split what follows an opening tag into the reasoning and the answer."""
    # A stray quote in the reasoning may pair with one in the answer, and so hide the tag.
    tag = next((tag for tag in _tags(text) if tag[0] == CLOSE), None) or _UNQUOTED.search(text)
    return (text[: tag.start()], text[tag.end() :]) if tag else (text, "")


def _tags(text: str) -> Iterator[re.Match[str]]:
    return (found for found in _QUOTATION_OR_TAG.finditer(text) if found["tag"])


def split_partial_match(text: str, mark: str) -> tuple[str, str]:
    """Split off the end of a text that may yet grow into `mark`, and return both parts."""
    for start in range(max(len(text) - len(mark) + 1, 0), len(text)):
        if mark.startswith(text[start:]):
            return text[:start], text[start:]
    return text, ""


class Splitter:
    """Does `split` for a text that arrives in pieces.

    What precedes a lone closing tag has by then been delivered as text.
    """

    def __init__(self) -> None:
        self._kind: DeltaKind | None = None
        self._held = ""
        self._at_start = True
        self._thought: list[str] = []
        self._undecided: list[str] = []
        """The text from a closing tag on, held back until the end shows whether the tag was only quoted."""

    def feed(self, piece: str) -> list[Delta]:
        if self._undecided:
            self._undecided.append(piece)
            return []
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
                self._thought.append(thought)
                if _OPEN_QUOTATION.search(_QUOTATION.sub(" ", "".join(self._thought))):
                    self._undecided.append(CLOSE + answer)
                    return [("reasoning", thought)]
                self._kind, self._at_start = "text", True
                return [("reasoning", thought), *self.feed(answer)]
            text, self._held = split_partial_match(text, CLOSE)
            self._thought.append(text)
        self._at_start = self._at_start and not text
        return [(self._kind, text)]

    def flush(self) -> list[Delta]:
        if self._undecided:
            delivered = "".join(self._thought)
            thought, answer = _at_closing_tag(delivered + "".join(self._undecided))
            return [("reasoning", thought[len(delivered) :]), ("text", answer.lstrip())]
        return [(self._kind or "text", self._held)]
