"""Knowledge bases as resources."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.llm.models import LanguageModel
from agent_platform.resources import Entry, Reference, ResourceKind, resource_kind
from agent_platform.tenancy.identity import Identity
from tools.knowledge.bases import MANUAL
from tools.knowledge.models import KnowledgeBase


@resource_kind("knowledgeBases")
class KnowledgeBaseKind(ResourceKind[KnowledgeBase]):
    model = KnowledgeBase
    permissions = ("agent:knowledge:query",)
    ignores_case = True
    contract = ("name",)
    takes_id_as_text = True

    def is_listed(self, identity: Identity, row: KnowledgeBase) -> bool:
        return row.built_in or self.may_list(identity)

    def pick_entry(self, identity: Identity, row: KnowledgeBase) -> Entry:
        return {"description": row.description, "id": row.pk}

    def why_missing(self, name: int | str | None) -> tuple[str, str]:
        cause = super().why_missing(name)[0]
        if name == MANUAL:
            return cause, _("Ask the built-in assistant a question. Its first answer loads the manual.")
        return cause, _(
            "Name one that exists, or add one: in the admin under Knowledge, or with the command "
            "“agent-platform sync_docs DIR --base NAME”."
        )

    def needs(self, row: KnowledgeBase) -> Iterator[Reference]:
        if row.embedding_model_id:
            # Without it, a search goes by keywords alone.
            yield Reference(
                "models", row.embedding_model_id, purpose=LanguageModel.Kind.EMBEDDING, optional=True
            )
