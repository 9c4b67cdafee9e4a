from workflows.api import definitions, executions, previews, sandbox, webhooks

urlpatterns = [
    *definitions.router.urls,
    *previews.router.urls,
    *sandbox.router.urls,
    *executions.router.urls,
    *webhooks.urls,
]
