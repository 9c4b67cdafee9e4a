"""Input far over each limit is refused by name, in a process that has little memory and little CPU time.

The test runs this module as a program, on its own database, and that forks once for each case.
"""

import asyncio
import faulthandler
import json
import os
import resource
import signal
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path

import django
import pytest
from django.conf import settings
from django.db import connection
from django.test import override_settings

from tests.support.dsl import call, each, echo, gate, parallel, pause, post, script, when, workflow

SPARE_BYTES = 200 * 2**20
CPU_SECONDS = 10
MEGABYTE = "x" * 10**6
TOO_LARGE, TOO_DEEP = "limit of 4,194,304 bytes", "nested deeper than the limit"
TOO_MANY_STEPS = "limit of 2000 steps"
# Reaching the default is itself a long job.
fewer_steps = override_settings(AGENT_MAX_STEPS=2000)

CASES = {}


def refused(words):
    def register(case):
        CASES[case.__name__] = case, words
        return case

    return register


def endless_post(path):
    """The server's answer to a body that declares no length and never ends."""
    from agent_platform.asgi import application

    sent = []

    async def receive():
        return {"type": "http.request", "body": b" " * 65536, "more_body": True}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": path, "headers": []}
    asyncio.run(application(scope, receive, send))
    return sent[-1]["body"].decode()


def publishing(runs, dsl):
    reply = runs.client.post("/agent/workflow-def/create", {"dsl": dsl})
    if reply.status == 200:
        reply = runs.client.post("/agent/workflow-def/publish", id=reply.data)
    assert 400 <= reply.status < 500, reply
    return json.dumps(reply.envelope)


def running(runs, *nodes, **keys):
    """With a megabyte in `a`."""
    run = runs.run(workflow(*nodes, id=f"job{os.getpid()}", inputs="a", **keys), a=MEGABYTE)
    assert run.status == "FAILED", run.status
    return run.errorMsg


def layers(runs, depth, layer):
    """Sub-workflows that each call the one below as `layer` says. The nodes that call the topmost."""
    nodes = [echo("leaf", "{{a}}")]
    for level in range(depth):
        runs.publish(workflow(*nodes, id=(code := f"layer{os.getpid()}_{level}"), inputs="a"))
        nodes = layer(code)
    return nodes


# Definitions


@refused("limit of 2,097,152 bytes")
def a_large_definition(runs):
    return publishing(runs, workflow(echo("a", MEGABYTE * 5)))


@refused("limit is 2000")
def many_nodes(runs):
    return publishing(runs, {"id": "many", "nodes": [{}] * 500_000, "edges": []})


@refused("limit of 8")
def deep_blocks(runs):
    loops = [each(f"n{i}", [echo(f"n{i + 1}")], times=2) | {"_members": []} for i in range(1990)]
    return publishing(runs, workflow(loops[0] | {"_members": [*loops[1:], echo("n1990")]}, id="deep"))


@refused("limit of 8")
def deep_sub_workflows(runs):
    nodes = layers(runs, 9, lambda code: [call("c", code)])
    return publishing(runs, workflow(*nodes, id="deeper"))


# Requests


@refused("limit of 1,048,576 bytes")
def an_endless_webhook_body(runs):
    return endless_post("/agent/webhook/any")


@refused("limit of 5,242,880 bytes")
def an_endless_request(runs):
    return endless_post("/agent/workflow/run")


@refused(TOO_DEEP)
def json_a_million_deep(runs):
    return runs.client.post("/agent/workflow/run", b"[" * 10**6 + b"]" * 10**6).msg


@refused(TOO_LARGE)
def a_large_input(runs):
    runs.publish(workflow(echo("e"), id="small", inputs="a"))
    body = {"code": "small", "input": {"a": [[[]] * 200_000, MEGABYTE * 4]}}
    return runs.client.post("/agent/workflow/run", body).msg


# Values that multiply


@refused(TOO_LARGE)
def a_text_that_repeats_a_value(runs):
    return running(runs, gate("ask", message="{{a}}" * 5000))


@refused(TOO_LARGE)
def a_url_that_repeats_a_value(runs):
    return running(runs, post("send", os.environ["PARTNER_URL"] + "/{{a}}" * 5000))


@refused(TOO_LARGE)
def arguments_that_repeat_a_value(runs):
    return running(runs, echo("e", {f"k{i}": ["{{a}}"] for i in range(5000)}))


@refused(TOO_LARGE)
def a_condition_that_repeats_a_value(runs):
    return running(runs, when("same", "a", "eq", "{{a}}" * 5000, yes="END", no="END"))


@refused(TOO_LARGE)
def a_loop_that_doubles_a_value(runs):
    return running(runs, each("loop", [echo("e", ["{{a}}", "{{a}}"], "a")], times=1000))


@refused(TOO_DEEP)
def a_loop_that_wraps_a_value(runs):
    return running(runs, echo("reset", 1, "a"), each("loop", [echo("e", ["{{a}}"], "a")], times=1000))


@refused(TOO_LARGE)
def a_loop_that_collects_a_value(runs):
    return running(runs, each("loop", [echo("e")], times=10_000, collect="<{{a}}>", outputVar="all"))


@refused(TOO_LARGE)
def sub_workflows_that_multiply_their_input(runs):
    return running(runs, *layers(runs, 8, lambda code: [call("c", code, inputMap={"a": ["{{a}}"] * 100})]))


@refused(TOO_LARGE)
def a_sub_workflow_that_multiplies_its_result(runs):
    results = {f"r{i}": "<{{a}}>" for i in range(1000)}
    nodes = layers(runs, 1, lambda code: [call("c", code, inputMap={"a": "{{a}}"}, outputMap=results)])
    return running(runs, *nodes)


@refused("limit of 33,554,432 bytes")
@override_settings(AGENT_MAX_RUN_BYTES=32 * 2**20)  # The default is more than the cap.
def items_that_each_keep_a_value(runs):
    return running(runs, each("loop", [echo("e", "<{{a}}>")], times=10_000, concurrency=10))


# Steps that multiply


@refused(TOO_MANY_STEPS)
@fewer_steps
def sub_workflows_that_fan_out(runs):
    def fan(code):
        return [parallel("fan", *([call(f"c{i}", code, inputMap={"a": 1})] for i in range(100)))]

    return running(runs, *layers(runs, 3, fan))


@refused(TOO_MANY_STEPS)
@fewer_steps
def loops_that_run_nothing_but_loops(runs):
    idle = each("idle", [echo("never")], times=0)
    return running(runs, each("outer", [each("inner", [idle], times=10_000)], times=10_000))


@refused(TOO_MANY_STEPS)
@fewer_steps
def loops_that_open_all_their_items_at_once(runs):
    wide = {"times": 1000, "concurrency": 1000}
    return running(runs, each("x", [each("y", [each("z", [pause("rest", 60)], **wide)], **wide)], **wide))


@refused("limit of 100000 steps")
def a_loop_of_a_billion_items(runs):
    loop = each("loop", [echo("e")], times=10**9, concurrency=10**9)
    return running(runs, loop, maxIterations=10**9)


# Scripts and waits


@refused("10000 ms at most")
def a_script_that_asks_for_a_day(runs):
    return publishing(runs, workflow(script("s", "return 1", timeoutMs=86_400_000), id="slow"))


@refused("limit of 100 ms")
def a_script_that_never_ends(runs):
    return running(runs, script("s", "for (;;) new Promise(() => { for (;;); })", timeoutMs=100))


@refused("67,108,864 bytes of memory")
def a_script_that_fills_its_memory(runs):
    code = "const kept = []; for (;;) kept.push(new Uint8Array(1e6))"
    return running(runs, script("s", code, timeoutMs=10_000))


@refused(TOO_LARGE)
def a_script_with_a_large_result(runs):
    return running(runs, script("s", "return state.a.repeat(8)", timeoutMs=10_000))


@refused("366 days")
def a_wait_of_ages(runs):
    return publishing(runs, workflow(pause("rest", 10**300), id="ages"))


@refused("366 days")
def a_wait_that_is_computed_to_last_ages(runs):
    return running(runs, echo("days", 99_999), pause("rest", "P{{days}}D"))


# No limit of the product's: this shows that the cap bites.


@refused("MemoryError")
def more_memory_than_the_cap(runs):
    with pytest.raises(MemoryError) as raised:
        bytes(2 * SPARE_BYTES)
    return raised.typename


def cap_this_process():
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    for limit, most in (resource.RLIMIT_AS, in_use + SPARE_BYTES), (resource.RLIMIT_CPU, CPU_SECONDS):
        resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.register(signal.SIGXCPU, chain=True)  # Shows where the time went.


def main(names):
    django.setup()
    import_module(settings.ROOT_URLCONF)
    from agent_platform.tenancy.models import User
    from tests.support.clients import Api
    from tests.support.runs import Runs
    from workflows.models import Execution

    runs = Runs(Api(User.objects.get()))
    for name in names:
        Execution.rows.across_tenants().update(wake_at=None)  # What a case before left unfinished.
        connection.close()
        if (pid := os.fork()) == 0:
            try:
                cap_this_process()
                case, words = CASES[name]
                said = case(runs)
                print(name, "refused" if words in said else f"said {said[:300]!r}", flush=True)
            except BaseException:
                traceback.print_exc()
            os._exit(0)
        _pid, status = os.waitpid(pid, 0)
        if os.WIFSIGNALED(status):
            print(name, "ended by", signal.Signals(os.WTERMSIG(status)).name, flush=True)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces RLIMIT_AS.")
@pytest.mark.one_pass
def test_each_limit_refuses_by_name_within_little_memory_and_time(owner, partner):
    name, server = connection.settings_dict["NAME"], os.environ["DATABASE_URL"]
    environment = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "agent_platform.settings",
        "DATABASE_URL": f"{server.rpartition('/')[0] or 'sqlite://'}/{name}",
        "REDIS_URL": "",
        "ALLOWED_HOSTS": "testserver",
        "PARTNER_URL": partner.url,
        "MALLOC_ARENA_MAX": "1",  # Or each thread reserves 64 MB of addresses.
    }
    command = [sys.executable, "-m", __name__, *CASES]
    child = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True)

    assert child.stdout.splitlines() == [f"{name} refused" for name in CASES]


if __name__ == "__main__":
    main(sys.argv[1:])
