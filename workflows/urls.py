from workflows.api import (
    definitions,
    designing,
    executions,
    previews,
    run_forms,
    sandbox,
    schedules,
    webhooks,
)
from workflows.pages import designer, home, runs, start

urlpatterns = [
    *definitions.router.urls,
    *designing.router.urls,
    *previews.router.urls,
    *sandbox.router.urls,
    *schedules.router.urls,
    *executions.router.urls,
    *run_forms.router.urls,
    *webhooks.urls,
    *designer.urls,
    *start.urls,
    *runs.urls,
    *home.urls,
]
