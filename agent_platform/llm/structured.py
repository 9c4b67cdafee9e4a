"""Finds the JSON among a model's words, and checks it against an output schema."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform import json_schema, surrogates
from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.llm import thinking
from agent_platform.llm.replies import Messages, ModelError

PROBLEMS_SHOWN = 10
_MAX_STRAY_BRACKETS = 10
_MAX_OTHER_VALUES = 20

_FENCE = re.compile(r"^[ \t]*```+([^`\n]*)$", re.MULTILINE)
_OPENER = re.compile(r"[{\[]")
_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[{}\[\]]')
_LOOKS_LIKE_JSON = re.compile(
    r"""\{\s*+(?:["'}]|/[/*]|\w++\s*+:)|\[\s*+(?:["'{\[\]]|(?:-?\d[\d.eE+-]*+|true|false|null)\s*+[,\]])"""
)


def json_in(text: str) -> Any:
    """Return the JSON value in a reply, be it bare, fenced, or among reasoning and prose.

    Of several, a fenced one goes first, and then the longest. Broken JSON is a retryable ModelError,
    and never yields a valid piece from its inside.
    """
    return _values_in(text)[0]


def _values_in(text: str) -> list[Any]:
    """Return the value that `json_in` takes, and then each other that the reply might have meant."""
    answer = thinking.split(text)[0]
    for whole in (text, answer):
        with suppress(PlatformError):
            return [_loads(whole)]
    blocks = list(_fenced(answer))
    found = list(filter(_LOOKS_LIKE_JSON.match, blocks)) or list(
        filter(_LOOKS_LIKE_JSON.match, _spans(answer))
    )
    if not found and not blocks:
        raise _invalid(
            _("The reply holds no JSON. It began: %(text)s") % {"text": answer.strip()[:200]}, text
        )
    longest, *others = sorted(dict.fromkeys(reversed(found or blocks)), key=len, reverse=True)
    try:
        values = [_loads(longest)]
    except PlatformError as error:
        raise _invalid(error.message, text) from None
    for other in others[:_MAX_OTHER_VALUES]:
        with suppress(PlatformError):
            values.append(_loads(other))
    return values


def value_in(tenant_id: int, text: str, schema: Mapping[str, Any]) -> Any:
    """Return the reply's one value that fits the schema, or raise a retryable ModelError."""
    value, *others = _values_in(text)
    if found := json_schema.problems(tenant_id, schema, value):
        causes = " ".join(map(str, found[:PROBLEMS_SHOWN]))
        if len(found) > PROBLEMS_SHOWN:
            causes += " " + _("There are %(count)d more.") % {"count": len(found) - PROBLEMS_SHOWN}
        raise _invalid(_("The reply does not fit the output schema. %(causes)s") % {"causes": causes}, text)
    if any(other != value and not json_schema.problems(tenant_id, schema, other) for other in others):
        message = _("The reply holds several values that fit the output schema. Ask for the answer alone.")
        raise _invalid(message, text)
    return value


def asking_for(schema: Mapping[str, Any], messages: Messages) -> Messages:
    """Return the messages with the schema in the system message.

    It is always added, because a server that enforces a schema may not show it to the model.
    """
    instruction = (
        f"Answer with only a JSON value that is valid against this JSON Schema:\n{jsontext.dumps(schema)}"
    )
    if messages and messages[0]["role"] == "system" and isinstance(messages[0]["content"], str):
        return [{**messages[0], "content": f"{messages[0]['content']}\n\n{instruction}"}, *messages[1:]]
    return [{"role": "system", "content": instruction}, *messages]


def _fenced(text: str) -> Iterator[str]:
    fences = _FENCE.finditer(text)
    for opening, closing in zip(fences, fences, strict=False):
        if opening[1].strip().lower() in ("", "json"):
            yield text[opening.end() : closing.start()].strip()


def _spans(text: str) -> Iterator[str]:
    """Yield each outermost pair of brackets, or the rest of the text where JSON is never closed."""
    position = strays = 0
    while strays < _MAX_STRAY_BRACKETS and (opener := _OPENER.search(text, position)):
        end = _closed_at(text, opener.start())
        if end is None and not _LOOKS_LIKE_JSON.match(text, opener.start()):
            position, strays = opener.end(), strays + 1
        else:
            position = end or len(text)
            yield text[opener.start() : position]


def _closed_at(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "{[") - (token[0] in "}]")
        if not depth:
            return token.end()
    return None


def _loads(text: str) -> Any:
    return jsontext.loads(text, _("The reply"), max_depth=settings.AGENT_MAX_JSON_DEPTH)


def _invalid(message: str, text: str) -> ModelError:
    return ModelError("MODEL_OUTPUT_INVALID", surrogates.escape(message), retryable=True, text=text)
