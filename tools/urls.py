from tools.api import config, diagnostic, tool_defs

urlpatterns = [*config.router.urls, *tool_defs.router.urls, *diagnostic.router.urls]
