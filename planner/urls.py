from planner import api

urlpatterns = [*api.router.urls, *api.statistics.urls]
