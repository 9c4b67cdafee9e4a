from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.knowledge.conftest import search, sources, statuses
from tests.support.knowledge import knowledge_base
from tools.knowledge import manual

# Model-labelled: each question with the pages that answer it.
QUESTIONS = {
    "How do I run a workflow every night on a schedule?": "triggers",
    "How is a webhook's signature verified?": "triggers",
    "What happens if a worker crashes in the middle of a step?": "engine",
    "What is the planHash for?": "manifest",
    "How can I add a column to an existing table?": "tables",
    "How do I export the rows of a form to CSV?": "forms",
    "What happens when an approver has been deactivated?": "approvals",
    "How do I register a model from an OpenAI-compatible server?": "models",
    "How do I upload PDF documents to a knowledge base?": "knowledge",
    "Why can't my workflow call a private address on our network?": "outbound",
    "How do you protect against prompt injection?": "untrusted",
    "Can I try a workflow without really writing anything?": "sandbox manifest",
    "How do I write my own node type in a plug-in?": "extending",
    "How do I give a member a role with permissions?": "tenants",
    "Which environment variable sets the database URL?": "settings commands",
    "What arguments does form_data_create take?": "tools tables forms",
    "Is it faster than LangGraph?": "benchmarks",
    "How do I authenticate to the API with a bearer token?": "api tenants",
    "Where do I see the things that are waiting for my answer?": "inbox",
    "What does rule V11 mean?": "rules",
    "How do I use a variable in a template?": "dsl nodes",
}
NOISE = [
    "What is a tasty recipe for chocolate cake?",
    "Who won the football world cup in 1998?",
    "Will it rain in Lisbon tomorrow?",
    "今天天气怎么样",
]


def best_pages(user, base, question):
    return list(dict.fromkeys(sources(user, base, question, top_k=20)))[:3]


def test_natural_questions_find_their_page_and_others_find_nothing(teammate):
    base = manual.install(teammate.identity())
    assert set(statuses(base).values()) == {"READY"}
    found = {question: best_pages(teammate, base, question) for question in QUESTIONS}
    missed = {
        question: found[question]
        for question, pages in QUESTIONS.items()
        if not any(f"{page}.md" in found[question] for page in pages.split())
    }
    # Any edit of the manual moves the scores, so a few may slip. By chance, about three would be found.
    assert len(missed) <= len(QUESTIONS) // 5, missed
    assert [search(teammate, base, question).results for question in NOISE] == [[]] * len(NOISE)

    with CaptureQueriesContext(connection) as again:
        assert manual.install(teammate.identity()) == base
    assert all(query["sql"].startswith("SELECT") for query in again)


def test_a_tenants_own_base_of_the_manuals_name_is_left_alone(owner):
    own = knowledge_base(owner, {"ours.md": "Ours"}, name=manual.MANUAL)
    assert manual.install(owner.identity()) == own
    assert statuses(own) == {"ours.md": "READY"}
