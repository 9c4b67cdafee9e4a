"""The demo tenant's prompt templates."""

from django.db import transaction

from agent_platform.tenancy.models import Tenant
from planner.assistant import agents
from planner.assistant.models import Agent, PromptCase, PromptTemplate
from workflows.demo import TENANT

Intent = PromptCase.Intent

# Each is a name, a category, an intent, the content, and by title what each case fills the blanks with.
TEMPLATES = [
    (
        "A table with a form",
        "Build",
        Intent.BUILD,
        "Make a table and a form for {{things}}, with {{fields}}. Publish the form.",
        {
            "Equipment loans": [
                "equipment loans",
                "the item, the borrower, a due date and whether it is back",
            ],
            "Visitors": ["visitors", "their name, their company, their host and the day of the visit"],
        },
    ),
    (
        "A scheduled job",
        "Build",
        Intent.BUILD,
        "Every {{time}}, {{job}}.",
        {
            "Weekly purchases": [
                "Monday at 9:00 UTC",
                "read the purchase requests and have a model summarise them in five lines",
            ]
        },
    ),
    (
        "How do I…",
        "Learn",
        Intent.CHAT,
        "How do I {{task}}?",
        {
            "Webhooks": ["start a workflow from a webhook"],
            "Undoing a failed run": ["have a failed run undo what it wrote"],
        },
    ),
]


@transaction.atomic
def install() -> None:
    """Add the templates once. The built-in agent marks that as done, so deleted templates stay deleted."""
    tenant_id = Tenant.objects.get(code__iexact=TENANT).pk
    if Agent.rows.of(tenant_id).exists():
        return
    agents.of(tenant_id)
    for order, (name, category, intent, content, cases) in enumerate(TEMPLATES):
        template = PromptTemplate(
            tenant_id=tenant_id, name=name, category=category, content=content, sort_order=order
        )
        template.save()
        for title, values in cases.items():
            filled = content
            for blank, value in zip(template.blanks, values, strict=True):
                filled = filled.replace("{{" + blank + "}}", value)
            template.cases.create(tenant_id=tenant_id, title=title, content=filled, expected_intent=intent)
