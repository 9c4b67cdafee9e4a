"""The routes that serve the designer its schemas and pick lists, and that draw a manifest's card."""

from typing import Self

from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from pydantic import model_validator

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body
from agent_platform.tenancy.identity import Identity
from manifest.card import build
from manifest.schemas import Manifest
from workflows import names
from workflows.definitions.operations import QUERY
from workflows.designer import node_schemas
from workflows.designer.reply_types import Contract, PickList
from workflows.executions.receipts import Receipt

router = Router()


@router.get("workflow-def/node-io-contract", QUERY)
def node_io_contract() -> Contract:
    """List the node types and triggers, each with its config's JSON Schema, in the reader's language."""
    return node_schemas.describe()


@router.get("workflow-def/name-catalog", QUERY)
def name_catalog(identity: Identity) -> dict[str, PickList]:
    """List the tools, models, forms and other resources that this member may name in a definition."""
    return names.of(identity)


class CardBody(Body):
    manifest: Manifest | None = None
    receipt: Receipt | None = None

    @model_validator(mode="after")
    def _has_exactly_one(self) -> Self:
        if (self.manifest is None) == (self.receipt is None):
            raise ValueError(_("Give either `manifest` or `receipt`."))
        return self


@router.post("workflow/card", None)
def card(body: CardBody) -> str:
    """Return the HTML of the card for the manifest or receipt that is sent. Nothing stored is read."""
    shown = body.manifest or body.receipt
    assert shown is not None
    drawn = build.card(shown) if isinstance(shown, Manifest) else build.receipt_card(shown)
    return render_to_string("manifest/card.html", {"card": drawn}).strip()
