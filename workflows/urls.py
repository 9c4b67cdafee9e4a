from workflows.api import definitions, executions, webhooks

urlpatterns = [*definitions.router.urls, *executions.router.urls, *webhooks.urls]
