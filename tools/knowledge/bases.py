"""Find, save and delete knowledge bases."""

from contextlib import suppress

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError, suggestion
from agent_platform.resources import protection
from agent_platform.tenancy import scoping
from agent_platform.tenancy.identity import Identity
from tools.knowledge import ingestion
from tools.knowledge.models import KnowledgeBase, lock

AREA = "agent:knowledge"
MANUAL = "platform_manual"
"""The name of the base that holds the product's own manual."""


def of(tenant_id: int) -> QuerySet[KnowledgeBase]:
    return KnowledgeBase.rows.of(tenant_id).select_related("embedding_model")


def get(tenant_id: int, base_id: int) -> KnowledgeBase:
    return scoping.find(of(tenant_id), "KNOWLEDGE_BASE_NOT_FOUND", id=base_id)


def named(tenant_id: int, name: str) -> KnowledgeBase | None:
    """Return the base with this name in any letter case, or None."""
    return next((base for base in of(tenant_id) if base.name.casefold() == name.strip().casefold()), None)


def find(tenant_id: int, id_or_name: int | str) -> KnowledgeBase:
    """Return the base with this name or id, or raise a 404. Text is tried as a name first."""
    if isinstance(id_or_name, str) and (base := named(tenant_id, id_or_name)):
        return base
    wanted, known = str(id_or_name).strip(), list(of(tenant_id))
    if base := next((base for base in known if str(base.pk) == wanted), None):
        return base
    fix = (
        suggestion(wanted, [base.name for base in known])
        if known
        else _(
            "Add one in the admin under Knowledge, or with the command "
            "“agent-platform sync_docs DIR --base NAME”."
        )
    )
    message = _("There is no knowledge base %(name)s. %(fix)s") % {"name": wanted[:200], "fix": fix}
    raise PlatformError("KNOWLEDGE_BASE_NOT_FOUND", message, status=404)


def searchable(identity: Identity, id_or_name: int | str) -> KnowledgeBase:
    """Return the base, if this member may search it. The manual is open to all."""
    with suppress(PlatformError):
        if (base := find(identity.tenant_id, id_or_name)).built_in:
            return base
    identity.require(f"{AREA}:query")
    return find(identity.tenant_id, id_or_name)


def check(base: KnowledgeBase) -> None:
    try:
        base.clean_fields()
    except ValidationError as error:
        message = " ".join(
            f"{base._meta.get_field(field).verbose_name}: {causes[0]}"  # type: ignore[union-attr]
            for field, causes in error.message_dict.items()
        )
        raise PlatformError("KNOWLEDGE_BASE_INVALID", message) from None


def save(base: KnowledgeBase, identity: Identity | None = None) -> KnowledgeBase:
    """Validate and save a base. If its embedding model has changed, its documents are embedded again.

    A refusal names the dependants that `identity` may know of.
    """
    base.name, base.base_url = base.name.strip(), base.base_url.strip()
    check(base)
    if base.built_in and base.name != MANUAL:
        message = _("The manual keeps its name, as every member may search it. Add another base instead.")
        raise PlatformError("KNOWLEDGE_BASE_INVALID", message)
    taken = PlatformError(
        "KNOWLEDGE_BASE_NAME_TAKEN",
        _("There is already a knowledge base named %(name)s. Choose another name.") % {"name": base.name},
        status=409,
    )
    try:
        with protection.saving(identity, base):
            if base.pk:
                base.queued_space = lock(base).queued_space
            if named(base.tenant_id, base.name) not in (None, base):
                raise taken
            base.save()
            ingestion.follow_model(base)
    except IntegrityError:
        raise taken from None
    return base


@transaction.atomic
def delete(base: KnowledgeBase, identity: Identity | None = None) -> None:
    base = lock(base)
    protection.check_deletable(identity, [base])
    base.delete()
