"""The `api` fixture: `api(user).post("/agent/…", body, id=3)` calls the API with a real token."""

import json
from dataclasses import dataclass

import pytest
from django.http import HttpResponseBase
from django.test import Client

from agent_platform.tenancy.tokens import issue_token


@dataclass(repr=False)
class Answer:
    response: HttpResponseBase

    @property
    def status(self):
        return self.response.status_code

    @property
    def envelope(self):
        return json.loads(self.response.content)

    @property
    def data(self):
        return self.envelope["data"]

    @property
    def error(self):
        return self.envelope.get("error")

    @property
    def msg(self):
        return self.envelope["msg"]

    def ok(self):
        """Assert that the call succeeded, and return its data."""
        assert self.status == 200, self
        return self.data

    def __repr__(self):
        return f"<{self.status} {'stream' if self.response.streaming else self.response.content[:2000]}>"


class Api:
    """An API client for one user. Keyword arguments are the query string. Bytes are sent as they are."""

    def __init__(self, user, headers=None):
        credentials = {"Authorization": f"Bearer {issue_token(user)}"} if user else {}
        self.client = Client(enforce_csrf_checks=True, headers={**credentials, **(headers or {})})

    def get(self, path, /, **query):
        return self._send("GET", path, None, query)

    def post(self, path, body=None, /, **query):
        return self._send("POST", path, body, query)

    def put(self, path, body=None, /, **query):
        return self._send("PUT", path, body, query)

    def delete(self, path, /, **query):
        return self._send("DELETE", path, None, query)

    def _send(self, method, path, body, query):
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        return Answer(self.client.generic(method, path, data, "application/json", query_params=query))


@pytest.fixture
def api():
    """`api(None)` has no credentials."""
    return Api
