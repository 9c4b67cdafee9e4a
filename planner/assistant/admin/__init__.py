from planner.assistant.admin import agents, conversations, prompt_templates  # noqa: F401
