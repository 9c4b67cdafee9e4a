from django.apps import apps
from django.contrib import admin
from django.urls import reverse

from tests.support.dsl import echo, workflow
from tests.tenancy.conftest import browser
from workflows.models import Step

__all__ = ["browser"]

TABLES = {
    "agent_config",
    "agent_conversation",
    "agent_def",
    "agent_message",
    "agent_model_price",
    "agent_node_execution",
    "agent_planner_adoption",
    "agent_prompt_template",
    "agent_prompt_template_case",
    "agent_quota",
    "agent_tool_def",
    "agent_tool_override",
    "agent_tool_override_audit",
    "agent_usage_log",
    "agent_workflow_def",
    "agent_workflow_execution",
}


def test_an_administrator_reaches_each_of_the_sixteen_agent_tables_in_the_admin(browser, owner, runs):
    models = [model for model in apps.get_models() if model._meta.db_table.startswith("agent_")]
    assert {model._meta.db_table for model in models} == TABLES
    assert [model for model in models if not admin.site.is_registered(model)] == []
    client = browser(owner)

    def follow(text, page):
        assert (f'href="{page}"' in text, client.get(page).status_code) == (True, 200), page

    home = client.get(reverse("admin:index"), follow=True).text
    for options in (model._meta for model in models if model is not Step):
        follow(home, reverse(f"admin:{options.app_label}_{options.model_name}_changelist"))

    # Steps are listed within their execution.
    runs.run(workflow(echo("greet")))
    step = Step.rows.of(owner.tenant_id).get(path="greet")
    execution = client.get(reverse("admin:workflows_execution_change", args=[step.execution_id])).text
    follow(execution, reverse("admin:workflows_step_change", args=[step.pk]))
