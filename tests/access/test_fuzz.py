"""No input makes the API answer 500. TEST_FUZZ_EXAMPLES=200 tries that many new requests for each route.

Schemathesis makes requests from the OpenAPI document. Few of those name anything real, so their fields
also go, one at a time, into the walk's well-formed request. All run in process, with the network cut off.
"""

import logging
import os
import socket
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
import schemathesis
from django.conf import settings
from django.urls import path, resolve
from drf_spectacular.views import SpectacularJSONAPIView
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as budget
from hypothesis.errors import Unsatisfiable
from schemathesis.core.control import SkipTest

from agent_platform.api.router import Router
from agent_platform.api.schemas import Body
from agent_platform.errors import PlatformError
from tests.access.api_visits import api_visits
from tests.access.snapshot import Snapshot
from tests.access.visits import Visitor, write

EXAMPLES = int(os.environ.get("TEST_FUZZ_EXAMPLES", 0))
BUDGET = budget(
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
# What databases refuse, and generators seldom make.
AWKWARD = {"string": ["\0", "\ud800", "😀" * 3000], "integer": [2**63 - 1, 2**64]}
JSON = dict | list | str | int | float

pytestmark = [
    pytest.mark.one_pass,
    pytest.mark.timeout(0 if EXAMPLES else 600),
    # Earlier requests leave threads that use `random`, and Hypothesis blames the strategy that it is drawing.
    pytest.mark.filterwarnings("ignore:Do not use the `random` module inside strategies"),
]


@pytest.fixture
def offline(monkeypatch):
    """Only the database and Redis can be looked up or reached."""
    urls = filter(None, [settings.DATABASE_URL, settings.REDIS_URL])
    servers = {
        (url.hostname, url.port or {"redis": 6379}.get(url.scheme, 3306)) for url in map(urlsplit, urls)
    }
    allowed = servers | {found[4][:2] for server in servers for found in socket.getaddrinfo(*server)}

    def guard(owner, name, target):
        real = getattr(owner, name)

        def guarded(*args, **kwargs):
            if target(*args) not in allowed:
                raise socket.gaierror(socket.EAI_FAIL, "This test has no network.")
            return real(*args, **kwargs)

        monkeypatch.setattr(owner, name, guarded)

    for name in "connect", "connect_ex", "sendto":
        guard(socket.socket, name, lambda *args: args[-1][:2])
    for name in "getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo":
        guard(socket, name, lambda *args: args[:2])


class Fuzzer:
    def __init__(self, owner, caplog):
        self._visitor, self._snapshot, self._log = Visitor(owner), Snapshot(owner.tenant), caplog
        self._visitor.client.raise_request_exception = False
        self.faults, self.statuses = {}, []

    def try_out(self, operation, seeds, examples=EXAMPLES or 2):
        visits = [*_awkward(operation, seeds[0])]
        for mode in schemathesis.GenerationMode:

            @budget(BUDGET, max_examples=examples)
            @given(operation.as_strategy(mode))
            def collect(case):
                visits.extend(visit for seed in seeds for visit in _crossed(seed, case))

            # Some routes take nothing that could be wrong.
            with suppress(Unsatisfiable, SkipTest):
                collect()
        for visit in {repr(visit): visit for visit in visits}.values():
            self._send(visit)

    def _send(self, visit):
        if str(visit.query.get("wait")).replace(".", "").isdigit() and float(visit.query["wait"]) <= 60:
            # There is no worker to wait for.
            visit = replace(visit, query=visit.query | {"wait": 0.001})
        self._log.clear()
        status = self._visitor.send(visit).response.status_code
        self.statuses.append(status)
        # A stream has sent its 200 by the time that it meets a fault, so the log is read too.
        logged = [each for each in self._log.records if each.levelno >= logging.ERROR and each.exc_info]
        if status == 500 or (status == 200 and logged):
            cause = repr(logged[0].exc_info[1])[:200] if logged else status
            self.faults.setdefault((visit.path, cause), ascii((visit.query, visit.body))[:600])
        if visit.method != "GET" and status != 400:
            self._snapshot.restore()


def _crossed(seed, case):
    """The generated request, and then each of its fields in the well-formed one."""
    query = case.query or {}
    body = case.body if case.media_type == "application/json" and isinstance(case.body, JSON) else seed.body
    yield replace(seed, path=case.formatted_path, query=query, body=body)
    for part, fields in ("query", query), ("body", body):
        if isinstance(fields, dict):
            yield from (_with(seed, part, name, value) for name, value in fields.items())


def _with(seed, part, name, value):
    return replace(seed, **{part: getattr(seed, part) | {name: value}})


def _awkward(operation, seed):
    """The well-formed request, with one field at a time made awkward."""
    document = operation.schema.raw_schema
    described = document["paths"][operation.path][operation.method]
    fields = [("query", each["name"], each["schema"]) for each in described.get("parameters", [])]
    if body := described.get("requestBody", {}).get("content", {}).get("application/json"):
        name = body["schema"]["$ref"].rpartition("/")[2]
        fields += [("body", *each) for each in document["components"]["schemas"][name]["properties"].items()]
    for part, name, schema in fields:
        for option in schema.get("anyOf", [schema]):
            if "enum" not in option and not name.startswith("page"):
                for value in AWKWARD.get(option.get("type"), []):
                    yield _with(seed, part, name, value)


def operations(document):
    return [result.ok() for result in schemathesis.openapi.from_dict(document).get_all_operations()]


def test_no_request_is_answered_with_a_fault(offline, world, owner, api, caplog):
    visits, fuzzer = list(api_visits(world)), Fuzzer(owner, caplog)
    for operation in operations(api(owner).get("/agent/schema").envelope):
        wanted = operation.method.upper(), resolve(operation.path).route
        seeds = [visit for visit in visits if (visit.method, resolve(visit.path).route) == wanted]
        assert seeds, f"api_visits.py has nothing for {wanted}."
        fuzzer.try_out(operation, seeds)
    assert not fuzzer.faults, "\n".join(f"{fault}: {sent}" for fault, sent in fuzzer.faults.items())
    assert fuzzer.statuses.count(200) > len(fuzzer.statuses) / 5, "Too few got past validation."


def test_a_fault_behind_a_real_id_would_be_found(offline, owner, api, caplog, settings):
    router = Router("fragile")

    class Rename(Body):
        id: int
        names: list[str]

    @router.post("rename", None)
    def rename(body: Rename) -> str:
        return body.names[0] if body.id == 4711 else ""

    class Routes:
        urlpatterns = [*router.urls, path("agent/schema", SpectacularJSONAPIView.as_view())]

    settings.ROOT_URLCONF = Routes
    fuzzer, [operation] = Fuzzer(owner, caplog), operations(api(owner).get("/agent/schema").envelope)
    fuzzer.try_out(operation, [write(operation.path, body={"id": 4711, "names": ["a"]})])
    assert list(fuzzer.faults) == [(operation.path, "IndexError('list index out of range')")]


def test_not_even_the_tests_own_server_can_be_reached(offline, partner, use):
    with pytest.raises(PlatformError):
        use("http_request", method="GET", url=partner.url)
    with socket.socket() as plain, pytest.raises(OSError, match="no network"):
        plain.connect(("127.0.0.1", urlsplit(partner.url).port))
    with pytest.raises(OSError, match="no network"):
        socket.gethostbyname("localhost")
    assert partner.requests == []
