"""OpenRouter's `reasoning_details`: signed blocks of reasoning, which must go back exactly as they were."""

from dataclasses import dataclass, field
from typing import Any

_STREAMED_KEY = {"reasoning.text": "text", "reasoning.summary": "summary"}
"""The types of block that arrive in pieces, each with the key whose pieces are joined."""


@dataclass
class _Block:
    fields: dict[str, Any]
    key: str | None
    pieces: list[str] = field(default_factory=list)

    def is_continued_by(self, piece: dict[str, Any]) -> bool:
        if self.key is None or piece.get("type") != self.fields["type"]:
            return False
        ids = self.fields.get("id"), piece.get("id")
        # The signature ends a block, and the next may have the same index.
        return (not all(ids) or ids[0] == ids[1]) and not (
            self.fields.get("signature") and piece.get(self.key)
        )


class Details:
    """Assembles the blocks of one reply as their pieces arrive."""

    def __init__(self) -> None:
        self._blocks: list[_Block] = []
        self._latest: dict[str, _Block] = {}

    def add(self, piece: dict[str, Any], *, whole: bool) -> None:
        index = str(piece.get("index"))
        block = self._latest.get(index)
        if whole or block is None or not block.is_continued_by(piece):
            block = self._latest[index] = _Block(dict(piece), _STREAMED_KEY.get(str(piece.get("type"))))
            self._blocks.append(block)
        block.fields |= {key: value for key, value in piece.items() if value}
        if block.key and isinstance(text := piece.get(block.key), str):
            block.pieces.append(text)

    def blocks(self) -> list[dict[str, Any]]:
        return [
            {**block.fields, block.key: "".join(block.pieces)} if block.key and block.pieces else block.fields
            for block in self._blocks
        ]
