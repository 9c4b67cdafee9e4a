"""The workflow, the partner that it calls, and the people who start and answer its runs."""

import threading
from collections import Counter, defaultdict
from queue import Empty, SimpleQueue

import requests

from tests.chaos import limited
from tests.support.dsl import each, gate, parallel, pause, post, tool, workflow
from tests.support.records import column
from tests.support.runs import RUNS
from tests.support.servers import Hang, Reset, Server
from tests.system.remote import settled

PAYMENT, NOTICE, TRANSACTION = "/pay", "/notify", "/latest/update"


def is_rejected(number):
    return number % 10 == 9


def due(number):
    """The writes that this run must make, each named after its number and its step."""
    rows, payments, notices = ["order"], ["deposit"], ["notify"]
    if not is_rejected(number):
        rows, payments = [*rows, "line0", "line1"], [*payments, "balance"]
    return [[f"{number} {name}" for name in names] for names in (rows, payments, notices)]


def _write(node_id, **data):
    return tool(node_id, "form_data_create", {"code": "ledger", "data": data})


def _set_up():
    """No unique index, which would hide a doubled row. The first row is the one that all runs update."""
    table = {"tableName": "biz_ledger", "columns": [column("item"), column("entry")]}
    fields = [{"field": name, "title": name, "widget": "text"} for name in ("item", "entry")]
    form = {"code": "ledger", "name": "Ledger", "mainTable": "biz_ledger", "fields": fields}
    return workflow(
        tool("table", "datamodel_create", {"model": table}),
        tool("form", "form_save_draft", form),
        tool("publish", "form_publish_bundle", {"code": "ledger"}),
        _write("latest", item="latest"),
        id="set_up",
    )


def _orders(url):
    def call(node_id, path, **keys):
        return post(node_id, url + path, {"entry": "{{$.number}} " + node_id}, **keys)

    # The tests' plug-in calls this item from within the transaction, with the row locked.
    latest = {"item": f"{url}/latest", "entry": "{{$.number}} latest"}
    return workflow(
        _write("order", entry="{{$.number}} order"),
        parallel("fan", [call("deposit", PAYMENT)], [call("notify", NOTICE, idempotent=True)]),
        tool("latest", "form_data_update", {"code": "ledger", "pk": 1, "data": latest}),
        pause("rest", "PT1S"),
        gate("ask", message="{{$.number}}"),
        each("lines", [_write("line", entry="{{$.number}} line{{$.i}}")], times=2, indexVar="i"),
        pause("blink", 0.1),
        call("balance", PAYMENT),
        id="orders",
        inputs="number",
    )


class Partner(Server):
    """Records every call. It drops one payment in twenty, unbooked, the first time that it is sent."""

    def __init__(self):
        super().__init__()
        self.sent, self.booked, self.keys = Counter(), Counter(), defaultdict(list)
        self.transactions = 0
        self._traps = {}
        self._books = threading.Lock()
        self.on("POST", PAYMENT, self._pay)
        self.on("POST", NOTICE, self._notify)
        self.on("GET", TRANSACTION, self._look_in)

    def trap(self, path):
        """Keeps the next call to this path waiting, once it has been acted on."""
        self._traps[path] = hang = Hang({})
        return hang

    def _pay(self, request):
        entry = request.json["entry"]
        with self._books:
            self.sent[entry] += 1
            if self.sent[entry] == 1 and int(entry.split()[0]) % 20 == 7:
                return Reset()
            self.booked[entry] += 1
        return self._reply(request)

    def _notify(self, request):
        with self._books:
            self.keys[request.json["entry"]].append(request.headers["Idempotency-Key"])
        return self._reply(request)

    def _look_in(self, request):
        self.transactions += 1
        return self._reply(request)

    def _reply(self, request):
        if hang := self._traps.pop(request.path, None):
            hang.request = request
        return hang or {}


class People:
    """They use the API alone, and try again while it is away."""

    def __init__(self, installation, partner):
        self.accepted = {}
        """The id of each number's run."""
        self.limited = {}
        """The id of each number's run of the workflow that has a limit."""
        self.have_queued = 0
        self.doubts = {}
        """By the id of each wait in doubt: the payment, and what was said of it."""
        self.refusals = Counter()
        self._api, self._partner = installation.admin, partner
        self._numbers = SimpleQueue()
        self._leaving = threading.Event()
        self._threads = [threading.Thread(target=each, daemon=True) for each in (self._start, self._answer)]
        setting_up = settled(installation.runs.start(_set_up()))
        assert setting_up["status"] == "SUCCEEDED", setting_up
        installation.runs.publish(limited.definition())
        definition_id = installation.runs.publish(_orders(partner.url))
        self._plan_hash = installation.runs.manifest(id=definition_id)["planHash"]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._leaving.set()
        for thread in self._threads:
            thread.join(10)

    def order(self, numbers):
        for number in numbers:
            self._numbers.put(number)

    def _start(self):
        while not self._leaving.wait(0.05):
            try:
                number = self._numbers.get_nowait()
            except Empty:
                continue
            body = {"code": "orders", "input": {"number": number}, "planHash": self._plan_hash}
            if run := self._try(self._api.post, "run", body | {"idempotencyKey": str(number)}):
                self.accepted[number] = run["id"]
            if not (run and self._start_limited(number)):
                self._numbers.put(number)

    def _start_limited(self, number):
        body = {"code": limited.CODE, "input": limited.input_for(number)}
        if run := self._try(self._api.post, "run", body | {"idempotencyKey": str(number)}):
            self.limited[number] = run["id"]
            self.have_queued += run["queued"]
        return run

    def _answer(self):
        while not self._leaving.wait(0.2):
            page = self._try(self._api.get, "wait/todo", pageSize=100) or {"list": []}
            numbers = {execution_id: number for number, execution_id in self.accepted.copy().items()}
            for wait in reversed(page["list"]):
                if (number := numbers.get(wait["executionId"])) is not None:
                    body = {"executionId": wait["executionId"], "waitId": wait["id"]}
                    self._try(self._api.post, "resume", body | {"feedback": self._feedback(number, wait)})

    def _feedback(self, number, wait):
        if wait["kind"] != "in_doubt":
            return {"hitl_approved": not is_rejected(number)}
        entry = f"{number} {wait['nodeId']}"
        outcome = "happened" if self._partner.booked[entry] else "repeat"
        # An answer may count although its reply was lost, so a person stands by what they said first.
        return {"outcome": self.doubts.setdefault(wait["id"], (entry, outcome))[1]}

    def _try(self, method, path, *body, **query):
        try:
            reply = method(RUNS + path, *body, **query)
        except (requests.RequestException, StopIteration):  # The web server is down.
            reply = None
        if reply and reply.status == 200:
            return reply.data
        self.refusals[reply.error if reply else "no answer"] += 1
        self._leaving.wait(0.2)
        return None
