"""Split text into the terms that the index holds.

A change needs a migration that has documents read again.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from snowballstemmer import stemmer

from agent_platform.text import normalize
from tools.knowledge.radicals import without_radicals

# Chinese, Japanese and Korean, which don't set each word apart.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_RUN = re.compile(f"[{_UNSPACED}]+")
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]{{1,80}})")
_JOINT = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
# A line may end anywhere in such text, and a PDF may space its characters out.
_GAP = re.compile(rf"([{_UNSPACED}])(?:[ \u200b]| ?\n ?)(?=([{_UNSPACED}]))")
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_HYPHENATED = re.compile(
    rf"(?<!{_LETTER})({_LETTER}{{1,40}})(?:[-\u2010]| ?[-\u2010] ?\n ?)(?=({_LETTER}{{1,40}}))"
)
# NFKC would make 103 of 10³, and 11/2 of 1½.
_SMALL = "¹²³\u2070\u2074-\u2079\u2080-\u2089¼-¾\u2150-\u215e"
_SMALL_DIGITS = re.compile(rf"[{_SMALL}](?<=[^\W{_SMALL}].)")
_INVISIBLE = re.compile("\N{SOFT HYPHEN}(?: ?\n)?|[\N{WORD JOINER}\ufeff]")

# Words that make a question, and say nothing of its subject. They are indexed, but a query leaves them out.
_ENGLISH_FILLER = """
a about also am an and any anything are as at be been being but by can could d did didn do does doesn don
explain for from get got had happen happens has have he hello her hi his how i if in into is isn it its
just know let ll m many me mean means much my need of on or our please re s she should so some someone
something t tell than thanks that the their them then there these they this those to us ve want was way
we were what when where which who whom whose why will with would you your
"""
_FILLER = frozenset(_ENGLISH_FILLER.split())
_CHINESE_FILLER = re.compile(
    "请问|为什么|什么时候|是什么|什么|怎么样|怎么办|怎么|怎样|如何|是多少|多少|多久|哪里|哪些|哪个|是否"
    "|有(?:几|多少|哪些|什么|没有)|可以|能否|需要|应该|我们|我想|[我的吗呢吧了]"
)


def of_text(text: str) -> Iterator[str]:
    """Yield a text's terms, with repeats.

    Unspaced scripts give each character and each pair, so that a word of any length can be found. A
    hyphenated word gives its parts and the whole, since nothing tells `self-employed` from `reim-bursement`.
    """
    text = _normal(text)
    for run, word in _TOKEN.findall(text):
        yield from (*run, *_pairs(run)) if run else _of_word(word)
    yield from map("".join, _GAP.findall(text))
    for first, second in _HYPHENATED.findall(text):
        yield from _of_word((first + second).casefold())


def of_query(query: str) -> list[str]:
    """Return a query's distinct terms in order, without filler words unless it has nothing else."""
    query = _normal(query)
    tokens = _TOKEN.findall(_CHINESE_FILLER.sub(" ", query))
    significant = [
        (run, word) for run, word in tokens if word.casefold() not in _FILLER or _is_acronym(word, query)
    ]
    terms = (
        _pairs(run) or [run] if run else _of_word(word) for run, word in significant or _TOKEN.findall(query)
    )
    return list(dict.fromkeys(term for some in terms for term in some))


def count_unknown(wanted: Sequence[str], known: Collection[str]) -> int:
    """Count the query's words that a base lacks.

    A pair that overlaps a known one only straddles two words.
    """
    covered = {character for term in known if _RUN.fullmatch(term) for character in term}
    return sum(term not in known and covered.isdisjoint(term) for term in wanted)


def _is_acronym(word: str, query: str) -> bool:
    """Return whether a word is in capitals, as IT or US, in a query that is not all in capitals."""
    return len(word) > 1 and word.isupper() and not query.isupper()


def _normal(text: str) -> str:
    def set_apart(small: re.Match[str]) -> str:
        # After a letter it is a part of the word, so that CO₂ is found as CO2, and policy¹ as policy.
        return (" " if small.string[small.start() - 1].isdigit() else "_") + small[0]

    text = _SMALL_DIGITS.sub(set_apart, _INVISIBLE.sub("", without_radicals(text)))
    # One radical stands for all three forms of this character.
    return normalize("NFKC", text).replace("戶", "户").replace("戸", "户")


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(run)]


@lru_cache(maxsize=50_000)
def _of_word(word: str) -> tuple[str, ...]:
    """Return a word's stemmed terms: `planHash` and `plan_hash` both give plan, hash and planhash."""
    plain = _ACCENT.sub("", normalize("NFD", word))
    parts = [part.casefold() for part in _JOINT.split(plain) if part]
    # A stemmer has state, so threads cannot share one.
    return tuple(stemmer("english").stemWords([*parts, "".join(parts)] if len(parts) > 1 else parts))
