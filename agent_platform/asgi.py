"""The ASGI application: HTTP, and the `routing.websocket_urlpatterns` of each installed app."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agent_platform.settings")
django.setup(set_prefix=False)

# These import models, so Django has to be set up first.
from channels.routing import ProtocolTypeRouter  # noqa: E402

from agent_platform.api.body_limit import limit_bodies  # noqa: E402
from agent_platform.serving.handler import Handler  # noqa: E402
from agent_platform.serving.websockets import websocket_application  # noqa: E402

application = ProtocolTypeRouter({"http": limit_bodies(Handler()), "websocket": websocket_application()})
