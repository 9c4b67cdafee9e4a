from django.urls import re_path

from workflows.api.sockets import ExecutionConsumer

websocket_urlpatterns = [
    re_path(r"^ws/workflow/execution/(?P<id>[0-9]{1,18})/?$", ExecutionConsumer.as_asgi())
]
