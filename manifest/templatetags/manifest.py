from typing import Any

from django import template

from agent_platform.api.schemas import Reply
from manifest.card import build
from manifest.schemas import Manifest

register = template.Library()


@register.inclusion_tag("manifest/card.html")
def manifest_card(manifest: Manifest | dict[str, Any] | None) -> dict[str, Any]:
    """Render the card of a manifest, frozen or not. It brings its own styles, so it suits any page."""
    return {"card": manifest and build.card(manifest)}


@register.inclusion_tag("manifest/card.html")
def receipt_card(receipt: Reply) -> dict[str, Any]:
    return {"card": build.receipt_card(receipt)}
