from workflows.api import definitions, executions

urlpatterns = [*definitions.router.urls, *executions.router.urls]
