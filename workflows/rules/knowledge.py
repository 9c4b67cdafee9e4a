from collections.abc import Iterator

from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from tools.knowledge import bases
from workflows.dsl import templates
from workflows.nodes.retrieval import RetrievalNode
from workflows.rules.registry import Fault, rule
from workflows.rules.subject import Subject


@rule("V8", "WARNING")
def unavailable_knowledge_base(subject: Subject) -> Iterator[Fault]:
    """A knowledge base that isn't available."""
    for site, config in subject.everywhere(RetrievalNode):
        if any(templates.placeholders(config.knowledge_base_id)):
            continue
        try:
            bases.searchable(subject.identity, config.knowledge_base_id)
        except PlatformError as error:
            fix = _("Name a knowledge base that you may search. Until then this step fails.")
            yield Fault.at(site, f"{site.name}: {error.message}", fix, "config", "knowledgeBaseId")
