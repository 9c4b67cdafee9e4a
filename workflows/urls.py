from workflows.api import definitions, designing, executions, previews, sandbox, schedules, webhooks
from workflows.pages import designer, home, runs

urlpatterns = [
    *definitions.router.urls,
    *designing.router.urls,
    *previews.router.urls,
    *sandbox.router.urls,
    *schedules.router.urls,
    *executions.router.urls,
    *webhooks.urls,
    *designer.urls,
    *runs.urls,
    *home.urls,
]
