"""Finds the addresses that a model was given, as opposed to those that it wrote itself."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import httpx2
from django.conf import settings

from agent_platform.errors import PlatformError
from agent_platform.guards import jsontext
from agent_platform.llm.replies import Messages
from agent_platform.tenancy.hosts import canonical_host
from agent_platform.text import normalize
from tools.http import calls as http_calls

REFUSED = "AGENT_ADDRESS_REFUSED"

_ADDRESS = re.compile(r"(?ai:https?|\b(?![a-z]{0,15}http)[a-z][a-z0-9+]{1,15})://(?:(?!\]\()[^\s<>\"`\\])+")
# Where an address may end although no space follows: in a table, a list, or Chinese or Japanese prose.
_POSSIBLE_END = re.compile(r"\||[,;](?=https?://)|[\u2018-\u201d\u3000-\u303f\uff00-\uffef]")
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_PUNCTUATION = ".,;:!?)]}'*_"
_MAX_PUNCTUATION = 4
_JSON_ESCAPE = re.compile(r'\\(?:u([0-9a-fA-F]{4})|([\\/"])|[nrt])')
_TOOL_ERROR = re.compile(r'<data[^>]*>\{"error":\{"code":"([^"]*)"')


def parsed(text: str) -> httpx2.URL | None:
    """Return the normalised address, or None if it has no host, or has a user name."""
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(text.strip())
        if canonical_host(url.raw_host.decode()) and url.host and not url.userinfo:
            return url.copy_with(raw_path=url.raw_path)
    return None


def addresses_in(text: str) -> set[httpx2.URL]:
    """Find each address in prose, Markdown, HTML or JSON, with every plausible place for its end."""
    text = re.sub(r'<data(?: cut="[^"<]*")?>', "", text)
    # A template may have put a value into the middle of an address, or at its end.
    readings = {text, text.replace("</data>", "")}
    found = {each for reading in readings for each in _ADDRESS.findall(_unescaped(reading))}
    found |= {each for whole in found for each in _ADDRESS.findall(_POSSIBLE_END.sub(" ", whole))}
    found |= {_IDEOGRAPH.split(each, 1)[0] for each in found}
    found |= {each.replace("&amp;", "&") for each in found}
    found |= {each.partition("#")[0] for each in found}
    for _mark in range(_MAX_PUNCTUATION):
        found |= {each[:-1] for each in found if each[-1] in _PUNCTUATION}
    return {url for each in found if (url := parsed(each))}


def given_addresses(conversation: Messages) -> set[httpx2.URL]:
    """Collect the addresses in a conversation's prompts, its user's messages and its tools' results.

    A result may repeat the model's arguments in pieces, encoded or extended. So it gives no address on a
    host that its own call names, nor one that stands in an earlier call. An error gives none at all.
    """
    given: set[httpx2.URL] = set()
    arguments: dict[str, str] = {}
    written = ""
    for message in conversation:
        content = jsontext.as_text(message.get("content") or "")
        if message["role"] == "assistant":
            arguments = {
                call["id"]: call["function"]["arguments"] for call in message.get("tool_calls") or ()
            }
        elif message["role"] != "tool":
            given |= addresses_in(content)
        elif not (error := _TOOL_ERROR.match(content)) or error[1] != REFUSED:
            own = _own_text(arguments.get(message["tool_call_id"], ""), given)
            written += own
            if not error:
                given |= {url for url in addresses_in(content) if not _is_echo(url, own, written)}
    return given


def rejoined(args: dict[str, Any], given: set[httpx2.URL]) -> dict[str, Any]:
    """Put `query` back into `url`, where a model has split a given address between the two."""
    if isinstance(url := args.get("url"), str) and isinstance(query := args.get("query"), dict) and query:
        with suppress(PlatformError):
            if (whole := parsed(str(http_calls.with_query(url, query)))) in given:
                return {**args, "url": str(whole), "query": {}}
    return args


def _own_text(arguments_text: str, given: set[httpx2.URL]) -> str:
    """Return the letters of a call's arguments, apart from an address that it only passes on."""
    try:
        args = jsontext.loads(arguments_text, "", max_depth=settings.AGENT_MAX_JSON_DEPTH)
    except PlatformError:
        return ""  # No tool was called.
    keys: list[str] = []
    values = list(_values(rejoined(args, given) if isinstance(args, dict) else args, keys))
    if all(parsed(value) in given for value in values):
        values = []
    return "".join(map(_letters, [*values, *keys]))


def _values(value: Any, keys: list[str]) -> Iterator[str]:
    """Yield the texts and numbers within a JSON value, and add its keys to `keys`."""
    if isinstance(value, dict):
        keys += value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _values(item, keys)
    elif value not in (None, ""):
        yield jsontext.as_text(value)


def _is_echo(url: httpx2.URL, own: str, written: str) -> bool:
    """Return whether a result's address may only repeat its own call's text, or that of all calls so far."""
    labels = url.raw_host.decode().removeprefix("www.").split(".")
    # The model may have written each label in Unicode or as xn--.
    host = "".join(f"(?:{_letters(label)}|{_letters(_in_unicode(label))})" for label in labels)
    rest = _letters(f"{url.port or ''}{url.raw_path.decode()}")
    return bool(re.search(host, own)) or any(
        written.startswith(rest, found.end()) for found in re.finditer(host, written)
    )


def _in_unicode(label: str) -> str:
    with suppress(UnicodeError):
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    return label


def _letters(text: str) -> str:
    """Reduce text to what stays the same however a tool encodes it."""
    decoded = html.unescape(unquote(unquote(_unescaped(text))))
    return re.sub(r"[\W_]", "", normalize("NFKC", decoded).casefold())


def _unescaped(text: str) -> str:
    """Undo JSON's escapes, in text that may or may not be JSON."""
    return _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else found[2] or " ", text)
