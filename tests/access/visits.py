"""One well-formed request, what each visitor should get for it, and the visitors who send it."""

import json
import threading
from copy import deepcopy
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any
from urllib.parse import urlencode

from asgiref.sync import async_to_sync
from django.contrib.messages import get_messages
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from agent_platform.tenancy.tokens import issue_token
from tests.support.runs import work

OK, LOGIN = "let in", "asked to log in"


@dataclass
class Visit:
    method: str
    path: str
    query: dict = field(default_factory=dict)
    body: Any = None
    """JSON under /agent/, and elsewhere a form. A value in bytes is a file."""
    anonymous: Any = LOGIN
    """For each visitor, OK, LOGIN or a status. With None they have the right, and are not sent."""
    member: Any = 403
    outsider: Any = 404
    owner: Any = OK
    proof: str | None = None
    """That the request was a real one: the owner "sees" the mark, or "changes" a row."""
    headers: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.method} {self.path} {urlencode(self.query, doseq=True)}".strip()


def read(path, query=None, body=None, *, proof="sees", **more):
    return Visit("GET" if body is None else "POST", path, query or {}, body, proof=proof, **more)


def write(path, query=None, body=None, *, method="POST", proof="changes", **more):
    return Visit(method, path, query or {}, body, proof=proof, **more)


def listing(path, query=None, **more):
    """It names nothing, so the outsider is shown their own."""
    return read(path, query, **{"outsider": OK, **more})


def neutral(path, query=None, body=None, **more):
    """It shows nothing of any tenant's."""
    return read(path, query, body, **{"outsider": OK, "proof": None, **more})


@dataclass
class Reply:
    response: Any
    text: str
    """All that the visitor gets to read: headers, body, and the messages for their next page."""

    @property
    def outcome(self):
        status, target = self.response.status_code, self.response.get("Location", "")
        if status == 401 or target.startswith(("/login/?", "/admin/login/?")):
            return LOGIN
        return OK if status < 400 else status


class Visitor:
    """With a token for the API, and a session for the pages."""

    def __init__(self, user):
        self.token = {"Authorization": f"Bearer {issue_token(user)}"} if user else {}
        self.client = Client()
        if user:
            self.client.force_login(user)
        self.cookies = self.client.cookies

    def send(self, visit):
        self.client.cookies = deepcopy(self.cookies)
        media_type, data = _encoded(visit)
        response = self.client.generic(
            visit.method,
            visit.path,
            data,
            media_type,
            headers=(self.token if visit.path.startswith("/agent/") else {}) | visit.headers,
            QUERY_STRING=urlencode(visit.query, doseq=True, errors="surrogatepass"),
        )
        content = _streamed(response) if response.streaming else response.content
        messages = " ".join(map(str, get_messages(response.wsgi_request)))
        return Reply(response, f"{response.headers} {content.decode(errors='replace')} {messages}")


def _encoded(visit):
    body = visit.body
    if body is None:
        return "application/json", b""
    has_files = isinstance(body, dict) and any(isinstance(value, bytes) for value in body.values())
    if visit.path.startswith("/agent/") and not has_files:
        return "application/json", json.dumps(body)
    form = {name: _file(value) if isinstance(value, bytes) else value for name, value in body.items()}
    return MULTIPART_CONTENT, encode_multipart(BOUNDARY, form)


def _file(content):
    file = BytesIO(content)
    file.name = "upload.md"
    return file


def _streamed(response):
    async def chunks():
        return [chunk async for chunk in response]

    work()
    content = b"".join(async_to_sync(chunks)() if response.is_async else response)
    for thread in threading.enumerate():
        if thread.name in ("answer", "planner", "trial"):
            thread.join(30)
    return content
