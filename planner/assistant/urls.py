from django.urls import path

from planner.assistant import page
from planner.assistant.api import agents, chat, prompt_templates

urlpatterns = [
    path("chat/", page.chat, name="chat"),
    path("chat/<int:conversation_id>", page.chat, name="chat"),
    *agents.router.urls,
    *chat.router.urls,
    *prompt_templates.templates.urls,
    *prompt_templates.cases.urls,
]
