"""Replace Chinese radicals with the characters that look the same.

A font draws 门 and the radical ⻔ with one glyph, and a PDF often names that glyph by the radical.
"""

import re
from functools import cache

_RADICALS = range(0x2E80, 0x2FD6)
_RADICAL = re.compile(f"[{chr(_RADICALS[0])}-{chr(_RADICALS[-1])}]")
# These sort with another form of the character than the one that they are drawn as.
_DRAWN_AS = str.maketrans("⺎⻧⻫⻭⻯⻲⼾", "兀卤斉歯竜亀户")


def without_radicals(text: str) -> str:
    return text.translate(_characters()) if _RADICAL.search(text) else text


@cache
def _characters() -> dict[int, int]:
    """Map each radical to the character that it sorts as. NFKC does so for only one of their two blocks."""
    import icu

    collator = icu.Collator.createInstance(icu.Locale.getRoot())
    collator.setStrength(icu.Collator.PRIMARY)
    by_key = {collator.getSortKey(chr(code)): code for code in range(0x4E00, 0xA000)}
    return {code: by_key.get(collator.getSortKey(chr(code)), code) for code in _RADICALS} | _DRAWN_AS
