from django.urls import re_path

from workflows.api.sockets import ExecutionConsumer, ProgressConsumer

websocket_urlpatterns = [
    re_path(r"^ws/workflow/execution/(?P<id>[0-9]{1,18})/?$", ExecutionConsumer.as_asgi()),
    re_path(r"^ws/workflow/execution/(?P<id>[0-9]{1,18})/progress$", ProgressConsumer.as_asgi()),
]
