from typing import Annotated, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from agent_platform.guards import jsontext
from agent_platform.guards.fence import Cut, Kind
from agent_platform.hints import Hint
from tools.knowledge import bases, retrieval
from tools.knowledge.retrieval import FoundPassage
from workflows.dsl import paths, templates
from workflows.dsl.fields import PathText, Reads, Templated, Variable, Writes
from workflows.dsl.paths import State
from workflows.nodes.base import Context, Done, Effect, Look, SinkKind, SourceKind, StepNode, node_type


@node_type("knowledge_retrieval")
class RetrievalNode(StepNode):
    """Finds the passages of a knowledge base that answer a query, and writes them as text for a prompt."""

    look = Look(
        "Search knowledge",
        "Finds the passages of a knowledge base that answer a question.",
        icon="menu_book",
        group="ai",
        order=3,
        starter={"knowledgeBaseId": ""},
    )
    effect = Effect.READ
    source = SourceKind.RETRIEVAL
    sinks = dict.fromkeys(("query", "queryVar"), SinkKind.RETRIEVAL_QUERY)

    knowledge_base_id: Annotated[
        int | str,
        Templated(),
        Hint("Knowledge base", "Where to look.", names="knowledgeBases", checked_by="V8"),
    ]
    """A knowledge base's id or name."""
    query: Annotated[
        str | None,
        Field(min_length=1),
        Templated(),
        Hint("Question", "What to look for.", when={"queryVar": None}),
    ] = None
    """What to look for. Give this or `queryVar`."""
    query_var: Annotated[
        PathText | None, Reads(), Hint("Question from a variable", "In place of the question.", advanced=True)
    ] = None
    """The variable that holds the query."""
    top_k: Annotated[int, Field(ge=1, le=retrieval.MAX_TOP_K), Templated(), Hint("Passages")] = (
        retrieval.TOP_K
    )
    """How many passages at most."""
    similarity_threshold: Annotated[
        float,
        Field(ge=0, le=1),
        Templated(),
        Hint("Lowest score", "From 0 to 1. A passage below it is left out.", advanced=True),
    ] = retrieval.THRESHOLD
    """The lowest score that counts."""
    output_var: Annotated[Variable, Writes(), Hint("Save the result as")] = "retrieved"
    """Receives the passages as one text, numbered from [1]. It is empty if none was found."""
    citations_var: Annotated[Variable | None, Writes(), Hint("Save the sources as", advanced=True)] = None
    """Receives them as a list, each with its title, source, url, heading, text and score."""

    @model_validator(mode="after")
    def _has_one_query(self) -> Self:
        if (self.query is None) == (self.query_var is None):
            raise ValueError(_("Give either `query` or `queryVar`."))
        return self

    def run(self, context: Context) -> Done:
        state, identity = context.state, context.run.gateway.identity()
        base = bases.searchable(identity, self.resolve("knowledge_base_id", state))
        query = self._query(state)
        context.input = {"knowledgeBase": base.name, "query": query}
        found = retrieval.search(
            identity,
            base,
            query,
            top_k=self.resolve("top_k", state),
            threshold=self.resolve("similarity_threshold", state),
            purpose=context.run.purpose,
            deadline=context.deadline,
        )
        context.warnings += found.warnings
        context.usage = found.usage
        results = [_within_limit(result, context) for result in found.results]
        text = "\n\n".join(
            f"[{number}] {result.heading or result.title} ({result.source})\n{result.text}"
            for number, result in enumerate(results, 1)
        )
        citations = (
            {self.citations_var: [each.model_dump() for each in results]} if self.citations_var else {}
        )
        return Done({self.output_var: text, **citations})

    def _query(self, state: State) -> str:
        if self.query_var is None:
            return templates.text(self.query or "", state)
        return jsontext.as_text(paths.read(state, paths.parse(self.query_var)))


def _within_limit(result: FoundPassage, context: Context) -> FoundPassage:
    """Return a passage, truncated with a warning if the limit has been lowered since it was made."""
    if len(result.text) <= (limit := Kind.PASSAGE.limit):
        return result
    name = _("A passage of %(source)s") % {"source": result.source}
    context.warnings.append(Cut(name, len(result.text), Kind.PASSAGE).cause)
    return result.model_copy(update={"text": f"{result.text[:limit]} [cut]"})
