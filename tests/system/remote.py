"""A client of a real server: the calls of the `api` fixture, and streams, sockets and sessions."""

import json
from contextlib import contextmanager

import requests
from websockets.sync.client import connect

from tests.support.clients import Answer, Api

TIMEOUT_SECONDS = 70


class Reply(Answer):
    def __repr__(self):
        return f"<{self.status} {self.response.text[:2000]}>"


class Remote(Api):
    def __init__(self, url, token):
        """`url` is a function, because a restarted server has another port."""
        self._url = url
        self.credentials = {"Authorization": f"Bearer {token}"}

    @contextmanager
    def stream(self, method, path, body=None, /, *, last_event_id=None, **query):
        """The server-sent events as they come, each with its `id`. Leaving the block hangs up."""
        headers = {"Accept": "text/event-stream", "Last-Event-ID": last_event_id}
        with self._request(method, path, body, query, headers, stream=True) as response:
            assert response.headers["Content-Type"] == "text/event-stream", Reply(response)
            yield _events(response)

    def _send(self, method, path, body, query):
        return Reply(self._request(method, path, body, query, {}))

    def _request(self, method, path, body, query, headers, **options):
        return requests.request(
            method,
            self._url() + path,
            json=body,
            params=query,
            headers=self.credentials | headers,
            timeout=TIMEOUT_SECONDS,
            **options,
        )


def _events(response):
    fields = {}
    for line in response.iter_lines(chunk_size=None):
        if line:
            name, _colon, value = line.decode().partition(": ")
            fields[name] = value
        elif "data" in fields:
            envelope = json.loads(fields.pop("data"))
            assert envelope["code"] == 0
            yield {**envelope["data"], "id": fields.pop("id")}


@contextmanager
def socket(url, headers, origin=None):
    """The messages of a WebSocket, as they come."""
    address = url.replace("http", "ws", 1)
    with connect(address, additional_headers=headers, origin=origin, proxy=None) as connection:
        yield iter(lambda: json.loads(connection.recv(TIMEOUT_SECONDS)), None)


def log_in(url, username, password):
    """The header that a browser sends once it has been through the login page."""
    with requests.Session() as browser:
        browser.get(f"{url}/login/", timeout=TIMEOUT_SECONDS)
        form = {"username": username, "password": password}
        form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
        browser.post(f"{url}/login/", form, allow_redirects=False, timeout=TIMEOUT_SECONDS)
        return {"Cookie": f"sessionid={browser.cookies['sessionid']}"}


def settled(run):
    """The execution, once it has ended or can only wait."""
    return run.client.get("/agent/workflow/execution/get", id=run.id, wait=60).ok()


def until(events, **fields):
    """The events up to and with the first that has these fields."""
    seen = []
    for event in events:
        seen.append(event)
        if fields.items() <= event.items():
            return seen
    raise AssertionError(f"No event had {fields}: {seen}")
