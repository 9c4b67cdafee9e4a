"""A manifest as a gate stores it."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.utils import translation

from agent_platform.guards import jsontext
from manifest.shapes import Manifest
from tools.frozen import WORDINGS, sentences_in

CUT_AT = 200


def freeze(manifest: Manifest) -> dict[str, Any]:
    """Nobody knows yet who will read it, so it holds its sentences in every language."""
    with translation.override(settings.LANGUAGE_CODE):
        frozen = _within_limit(manifest)
    frozen[WORDINGS] = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            other = manifest.model_dump(by_alias=True, exclude={"changes": {"__all__": {"detail"}}})
        frozen[WORDINGS][language] = dict(_differences(frozen, other))
    return frozen


def _differences(frozen: dict[str, Any], other: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for (ours, key), (theirs, _key) in zip(sentences_in(frozen), sentences_in(other), strict=True):
        if ours[key] != theirs[key]:
            yield ours[key], theirs[key]


def _within_limit(manifest: Manifest) -> dict[str, Any]:
    """One too large to store loses the details of its largest changes, and says so."""
    frozen = manifest.model_dump(by_alias=True)
    excess = len(jsontext.dumps(frozen).encode()) - settings.AGENT_MAX_VALUE_BYTES
    if excess > 0:
        details = [(jsontext.dumps(change["detail"]), change) for change in frozen["changes"]]
        for text, change in sorted(details, key=lambda each: -len(each[0])):
            if excess > 0 and len(text) > CUT_AT:
                change["detail"] = {"$cut": True, "bytes": len(text.encode()), "preview": text[:CUT_AT]}
                excess -= len(text) - CUT_AT
    return frozen
