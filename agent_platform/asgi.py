"""HTTP, and the `routing.websocket_urlpatterns` of each installed app."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
_http = get_asgi_application()

# These import models, so Django has to be set up first.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from agent_platform.api.body_limit import limit_bodies  # noqa: E402
from agent_platform.serving.websockets import websocket_application  # noqa: E402

application = ProtocolTypeRouter({"http": limit_bodies(_http), "websocket": websocket_application()})
