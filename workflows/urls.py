from workflows.api import definitions, executions, previews, sandbox, webhooks
from workflows.pages import designer

urlpatterns = [
    *definitions.router.urls,
    *previews.router.urls,
    *sandbox.router.urls,
    *executions.router.urls,
    *webhooks.urls,
    *designer.urls,
]
