from planner.assistant.api import agents, chat, prompt_templates

urlpatterns = [
    *agents.router.urls,
    *chat.router.urls,
    *prompt_templates.templates.urls,
    *prompt_templates.cases.urls,
]
