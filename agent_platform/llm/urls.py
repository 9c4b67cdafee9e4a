from agent_platform.llm import api

urlpatterns = api.router.urls
