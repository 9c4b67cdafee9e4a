"""Searches an agent's knowledge base for a message, taking its conversation into account.

The call that classifies a message also writes a query, in the documents' language. That query may be
missing or poor, so the member's own words are searched too.
"""

import re
from collections.abc import Callable
from itertools import chain, zip_longest
from typing import Any

from django.db.models import Max, Min

from planner.assistant.models import Agent, Message
from tools.knowledge import retrieval, terms
from tools.knowledge.models import Passage
from tools.knowledge.retrieval import FoundPassage

SAMPLES, SAMPLE_CHARS = 4, 120
MAX_EARLIER_QUESTIONS, QUESTION_CHARS = 3, 200

# Words that refer back to earlier messages, in English and Chinese.
_REFERS_BACK = re.compile(
    r"\b(?:its?|they|them|their|theirs|th(?:is|at|ese|ose)|he|him|his|she|her|ones|same|else|also|too|instead)\b"
    r"|^\W*(?:and|but|or|so|then|what about|how about|what if|tell me more)\b|^\W*(?:why|how|when|who)\W*$"
    r"|[它他她这那呢]|其中|上述|还有|还能|也",
    re.IGNORECASE,
)
_LATIN_WORD = re.compile(r"[A-Za-z][A-Za-z0-9_]+")


def samples(agent: Agent) -> list[str]:
    """Return the beginnings of a few passages from all over the agent's base, which show its languages."""
    if agent.knowledge_base_id is None:
        return []
    rows = Passage.rows.of(agent.tenant_id).filter(base=agent.knowledge_base_id).order_by("slot")
    first, last = rows.aggregate(first=Min("slot"), last=Max("slot")).values()
    if first is None:
        return []
    slots = {first + (last - first) * number // (SAMPLES - 1) for number in range(SAMPLES)}
    texts = (rows.filter(slot__gte=slot).values_list("text", flat=True).first() for slot in sorted(slots))
    return list(dict.fromkeys(text[:SAMPLE_CHARS] for text in texts if text))


def find(search: Callable[[str], list[FoundPassage]], query: str, question: Message) -> list[FoundPassage]:
    """Return the best passages for a member's message, for which a model gave `query`."""
    message = question.content
    # A query that only repeats the message says nothing new.
    in_context = search(query) if query and _terms(query) != _terms(message) else []
    subject = _subject(question) if _REFERS_BACK.search(message) else ""
    if subject and in_context:
        return in_context
    if subject:
        in_context = search(f"{message[:QUESTION_CHARS]} {subject}") or search(subject)
    found = _interleaved(in_context, search(message))
    # A question in another script still has the documents' own names for things.
    if not found and (names := " ".join(_LATIN_WORD.findall(message))) and _has_other_script(message):
        return search(names)
    return found


def _subject(question: Message) -> str:
    """Return the member's messages before this one, as far back as one that stands alone."""
    earlier = question.conversation.messages.filter(role=Message.Role.USER, pk__lt=question.pk)
    questions = []
    for content in earlier.order_by("-pk").values_list("content", flat=True)[:MAX_EARLIER_QUESTIONS]:
        questions.append(content[:QUESTION_CHARS])
        if not _REFERS_BACK.search(content):
            break
    return " ".join(questions)


def _interleaved(*rankings: list[FoundPassage]) -> list[FoundPassage]:
    """Interleave the rankings, since the scores of two queries cannot be compared."""
    merged: dict[Any, FoundPassage] = {}
    for each in filter(None, chain.from_iterable(zip_longest(*rankings))):
        merged.setdefault((each.document_id, each.heading, each.text), each)
    return list(merged.values())[: retrieval.TOP_K]


def _terms(text: str) -> set[str]:
    return set(terms.of_query(text[: retrieval.QUERY_CHARACTERS]))


def _has_other_script(text: str) -> bool:
    return any(character.isalpha() and character > "\u024f" for character in text)
