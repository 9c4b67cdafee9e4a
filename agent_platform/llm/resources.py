"""Language models as resources."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agent_platform.llm.models import LanguageModel
from agent_platform.resources import Entry, Inventory, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity


@resource_kind("models")
class ModelKind(ResourceKind[LanguageModel]):
    """A reference's `purpose` is the kind of model that it needs. Without one, that is a chat model."""

    model = LanguageModel
    permissions = ()
    takes_id_as_text = True
    has_default = True
    contract = ("name", "kind")
    # Nearly every workflow may use one, and `why_unusable` says all that can go wrong.
    revalidates = False
    switches = ("enabled",)

    def rows(self, tenant_id: int) -> QuerySet[LanguageModel]:
        return LanguageModel.rows.of(tenant_id).order_by("sort_order", "pk")

    def is_listed(self, identity: Identity, row: LanguageModel) -> bool:
        return row.enabled and row.kind == LanguageModel.Kind.CHAT

    def pick_entry(self, identity: Identity, row: LanguageModel) -> Entry:
        return {"id": row.pk}

    def prompt_entries(self, identity: Identity) -> list[Entry]:
        """Offer the planner none: a step that names no model has all the enabled ones to fall back on."""
        return []

    def needs(self, row: LanguageModel) -> Iterator[Reference]:
        return (Reference("secrets", pk) for pk in (row.secret_id, row.headers_secret_id) if pk)

    def why_missing(self, name: int | str | None) -> tuple[str, str]:
        cause = _("No chat model is enabled.") if name is None else super().why_missing(name)[0]
        return cause, _(
            "Choose an enabled model, or add one: in the admin under Models, or with the command "
            "“agent-platform add_model --tenant CODE --base-url URL --model NAME”."
        )

    def why_unusable(
        self, row: LanguageModel, reference: Reference, inventory: Inventory
    ) -> tuple[str, str] | None:
        wanted = LanguageModel.Kind(reference.purpose or LanguageModel.Kind.CHAT)
        names = {"name": row.name, "kind": wanted.label.lower()}
        if row.kind != wanted:
            return _("The model %(name)s is no %(kind)s model.") % names, _("Choose another.")
        if not row.enabled:
            cause = _("The model %(name)s is switched off.") % names
            return cause, _("Enable it under Models, or choose another.")
        return None
