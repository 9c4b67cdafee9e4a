from workflows.api import definitions, executions, previews, webhooks

urlpatterns = [*definitions.router.urls, *previews.router.urls, *executions.router.urls, *webhooks.urls]
