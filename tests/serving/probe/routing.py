from channels.generic.websocket import AsyncWebsocketConsumer
from django.urls import path


class Greeting(AsyncWebsocketConsumer):
    async def connect(self):
        await self.accept()
        await self.send(str(self.scope["user"]))


websocket_urlpatterns = [path("ws/probe", Greeting.as_asgi())]
