"""Reads the manifest that a gate has frozen. It lives here because approvals hold one too."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from django.utils.translation import get_language

from agent_platform.guards import credentials
from agent_platform.guards.moderation import moderate_json

WORDINGS = "$wordings"
"""The key under which a frozen manifest holds its sentences' translations, by language."""


def thawed(frozen: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return a frozen manifest as an approver is shown it: translated, masked and moderated."""
    if frozen is None:
        return None
    manifest = deepcopy(frozen)
    wording = manifest.pop(WORDINGS, {}).get(get_language(), {})
    for holder, key in sentences_in(manifest):
        holder[key] = wording.get(holder[key], holder[key])
    for change in manifest["changes"]:
        change["detail"] = masked_detail(change["detail"])
    return dict(moderate_json(manifest))


def masked_detail(detail: dict[str, Any]) -> dict[str, Any]:
    """Return a change's detail without credentials. A record's values stay, since they are what is judged."""
    return {
        **credentials.masked(detail),
        **{key: detail[key] for key in ("before", "after") if key in detail},
    }


def sentences_in(manifest: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yield the place of each translatable sentence, as the object that holds it and its key."""
    yield manifest, "headline"
    for change in manifest["changes"]:
        yield change, "summary"
        yield change["dryRun"], "reason"
    yield from ((each, "summary") for each in manifest["untrustedInputs"])
    yield from ((each, "reason") for each in manifest["unresolved"])
