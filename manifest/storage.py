"""Converts a manifest to the JSON that a gate stores. `tools.stored_manifest` reads it back."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from agent_platform.guards import jsontext
from manifest import summary
from manifest.schemas import Manifest, Unresolved
from tools.stored_manifest import WORDINGS, sentences_in

CUT_AT = 200


def freeze(manifest: Manifest) -> dict[str, Any]:
    """Return a manifest as JSON to store. One that is too large loses its largest details, or its lists.

    Either loss is marked in it.
    """
    frozen = _in_every_language(manifest)
    excess = _bytes(frozen) - settings.AGENT_MAX_VALUE_BYTES
    if excess > 0 and excess > _cut_details(frozen["changes"], excess):
        return _in_every_language(_without_lists(manifest))
    return frozen


def _in_every_language(manifest: Manifest) -> dict[str, Any]:
    """Return a manifest as JSON with its sentences in every language, as its reader isn't known yet."""
    with translation.override(settings.LANGUAGE_CODE):
        frozen = manifest.model_dump(by_alias=True)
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


def _cut_details(changes: list[dict[str, Any]], wanted: int) -> int:
    """Truncate the largest details until `wanted` bytes are saved, and return the bytes saved."""
    saved = 0
    for size, change in sorted(
        ((_bytes(each["detail"]), each) for each in changes), key=lambda pair: -pair[0]
    ):
        cut = {"$cut": True, "bytes": size, "preview": jsontext.dumps(change["detail"])[:CUT_AT]}
        if saved >= wanted or _bytes(cut) >= size:
            break
        change["detail"] = cut
        saved += size - _bytes(cut)
    return saved


def _without_lists(manifest: Manifest) -> Manifest:
    return Manifest(
        plan_hash=manifest.plan_hash,
        degraded=True,
        workflow=manifest.workflow,
        scope=manifest.scope,
        headline=manifest.headline,
        risk_level=summary.risk_level(manifest.changes, degraded=True),
        unresolved=[Unresolved(reason=_("It is too large to store, so its changes are only counted."))],
        stats=manifest.stats,
    )


def _bytes(value: Any) -> int:
    return len(jsontext.dumps(value).encode())
