import builtins
from typing import Annotated

from pydantic import Field

from agent_platform.hints import Hint
from agent_platform.llm.calls import Purpose
from agent_platform.validation import StrictModel
from tools.knowledge import bases, retrieval
from tools.knowledge.retrieval import FoundPassage
from tools.registry import Call, Risk, tool


class DocSearch(StrictModel):
    query: Annotated[str, Hint("Question")]
    """A question, or keywords."""
    knowledge_base_id: Annotated[
        int | str, Hint("Knowledge base", "Without one, the platform's manual.", names="knowledgeBases")
    ] = bases.MANUAL
    """An id or a name. Any but the platform's own manual needs `agent:knowledge:query`."""
    top_k: Annotated[int, Hint("Passages", "How many passages at most.", advanced=True)] = Field(
        retrieval.TOP_K, ge=1, le=retrieval.MAX_TOP_K
    )
    similarity_threshold: Annotated[
        float, Hint("Lowest score", "From 0 to 1. A passage below it is left out.", advanced=True)
    ] = Field(retrieval.THRESHOLD, ge=0, le=1)


class Passages(StrictModel):
    list: builtins.list[FoundPassage]
    total: int
    warnings: builtins.list[str]


@tool(title="Search documents", risk=Risk.READ_ONLY)
def doc_search(call: Call, args: DocSearch) -> Passages:
    """Searches the platform's manual, or another knowledge base, and gives the best passages first."""
    found = retrieval.search(
        call.identity,
        bases.searchable(call.identity, args.knowledge_base_id),
        args.query,
        top_k=args.top_k,
        threshold=args.similarity_threshold,
        purpose=call.purpose or Purpose("doc_search"),
        deadline=call.deadline,
    )
    return Passages(list=found.results, total=len(found.results), warnings=found.warnings)
