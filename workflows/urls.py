from workflows.api import (
    definitions,
    execution_lists,
    executions,
    run_forms,
    sandbox,
    schedules,
    validation,
    webhooks,
)
from workflows.api import designer as designer_api
from workflows.pages import designer, home, runs, start

urlpatterns = [
    *definitions.router.urls,
    *designer_api.router.urls,
    *validation.router.urls,
    *sandbox.router.urls,
    *schedules.router.urls,
    *executions.router.urls,
    *execution_lists.router.urls,
    *run_forms.router.urls,
    *webhooks.urls,
    *designer.urls,
    *start.urls,
    *runs.urls,
    *home.urls,
]
