import atexit
import logging
import os
from contextlib import ExitStack

import pytest
from django.core import checks
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from agent_platform.monitoring import tracing
from agent_platform.monitoring.tracing import configuration, exporter
from tests.support.dsl import boom, each, echo, gate, node, parallel, post, script, workflow
from tests.support.installation import empty_installation
from tests.support.provider import calls
from tests.support.runs import Crash, crash, once
from tests.support.servers import Answer, Hang, Server
from tests.support.worker import eventually

SECRET = "zanzibar"


class Collector(Server):
    """Receives spans by OTLP over HTTP."""

    def __init__(self):
        super().__init__()
        self.on("POST", "/v1/traces", Answer())

    @property
    def batches(self):
        bodies = (ExportTraceServiceRequest.FromString(request.body) for request in self.requests)
        return [batch for body in bodies for batch in body.resource_spans]

    @property
    def spans(self):
        tracing.stop()
        return [span for batch in self.batches for scope in batch.scope_spans for span in scope.spans]

    def lineages(self):
        """Return each span's name after those of its ancestors, in the order in which they ended."""
        by_id = {(span.trace_id, span.span_id): span for span in self.spans}
        assert len(by_id) == len(self.spans)

        def lineage(span):
            parent = span.parent_span_id and by_id[span.trace_id, span.parent_span_id]
            return f"{lineage(parent)} > {span.name}" if parent else span.name

        return list(map(lineage, by_id.values()))

    def attributes(self, name):
        return [values_of(span) for span in self.spans if span.name == name]


def values_of(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


@pytest.fixture
def collector(monkeypatch):
    """A collector to which this process sends its spans. Reading them stops that."""
    library_logger = logging.getLogger("opentelemetry")
    for name in "handlers", "propagate":
        monkeypatch.setattr(library_logger, name, getattr(library_logger, name))
    with ExitStack() as stack:
        server = stack.enter_context(Collector())
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
        monkeypatch.setattr(tracing, "enabled", True)
        monkeypatch.setattr(tracing, "_exporter", None)
        monkeypatch.setattr(atexit, "register", stack.callback)
        yield server


def ask(node_id, prompt="Hello"):
    return node(node_id, "llm", prompt=prompt, outputVar=node_id)


def test_a_run_is_one_trace_across_threads_and_waits(collector, runs, model, provider, later):
    provider.reply("Hi")
    run = runs.run(workflow(parallel("both", [ask("ask")], [gate("agree")]), echo("last")))
    later(hours=1)
    assert run.approve().status == "SUCCEEDED"

    assert collector.lineages() == [
        "run job > step both > step ask > chat scripted-1",
        "run job > step both > step ask",
        "run job > step both > step agree",
        "run job > step both",
        "run job > step last",
        "run job",
    ]
    seconds = {
        each.name: (each.end_time_unix_nano - each.start_time_unix_nano) / 1e9 for each in collector.spans
    }
    assert {name for name in seconds if seconds[name] > 3600} == {"step agree", "step both", "run job"}
    [whole], [call], [last] = map(collector.attributes, ("run job", "chat scripted-1", "step last"))
    assert (whole["agent.execution.id"], whole["agent.run.status"]) == (run.id, "SUCCEEDED")
    assert call["gen_ai.usage.input_tokens"] + call["gen_ai.usage.output_tokens"] == run.totalTokens
    assert last["gen_ai.tool.name"] == "echo"
    assert values_of(collector.batches[0].resource)["service.name"] == "agent-platform"


def test_a_step_that_a_crash_cut_off_has_one_span(collector, runs, hooks, later):
    hooks["b"] = once(crash)
    with pytest.raises(Crash):
        runs.run(
            workflow(each("loop", [echo("a", "{{item}}")], itemsVar="all"), inputs="all"), all=["a", "b"]
        )
    later(minutes=1)
    assert collector.lineages() == [*["run job > step loop > step a"] * 2, "run job > step loop", "run job"]
    assert [each["agent.step.item"] for each in collector.attributes("step a")] == [0, 1]


def test_a_retry_and_a_cancel_stay_in_the_trace(collector, runs):
    run = runs.run(workflow(parallel("both", [boom("b")], [script("s", "return 1")])))
    run.retry().cancel()
    failure = ["run job > step both > step b", "run job > step both"]
    found = [each for each in collector.lineages() if not each.endswith("step s")]
    assert found == [*failure, "run job", *failure, "run job > run job", "run job > run job"]
    endings = [(each["agent.run.status"], "error.type" in each) for each in collector.attributes("run job")]
    assert endings[:2] == [("FAILED", True)] * 2 and endings[2][0] == "CANCELLED"
    assert [each.status.code for each in collector.spans if each.name == "step b"] == [2, 2]


def test_no_span_holds_what_a_user_or_a_model_wrote(collector, runs, model, provider, partner):
    partner.on("POST", f"/{SECRET}", Answer({SECRET: SECRET}))
    provider.reply(
        calls((SECRET, {SECRET: 1}), ("echo", {"text": SECRET})), SECRET, Answer(SECRET.encode(), 400)
    )
    steps = [
        post("send", f"{partner.url}/{SECRET}", {"text": "{{text}}"}, name=SECRET),
        gate("agree", message=SECRET),
        node("agent", "agent_loop", goal="{{text}}", tools=["echo"], outputVar="found"),
        script("throw", f"console.log('{SECRET}'); throw new Error('{SECRET}')", on_error="ask"),
        ask("ask", "{{text}}"),
    ]
    run = runs.run(workflow(*steps, inputs="text") | {"name": SECRET}, text=SECRET)
    assert run.approve(comment=SECRET).failedAtNode == "ask"

    assert collector.lineages().count("run job > step agent > step model > chat scripted-1") == 2
    assert [each["gen_ai.tool.name"] for each in collector.attributes("step tool_1")] == ["echo"]
    assert "error.type" in collector.attributes("chat scripted-1")[-1]
    sent = b"".join(request.body for request in collector.requests)
    assert [text for text in (SECRET, "owner", "acme", "127.0.0.1") if text.encode() in sent] == []


def test_a_sampled_run_has_all_its_spans_and_the_others_none(collector, runs, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
    runs.publish(workflow(echo("a")))
    for _ in range(24):
        runs.run("job")
    found = collector.lineages()
    assert 0 < found.count("run job") == found.count("run job > step a") < 24


def test_a_collector_that_hangs_holds_up_neither_runs_nor_the_exit(collector, runs, monkeypatch):
    monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
    monkeypatch.setattr(exporter, "STOP_SECONDS", 0.01)
    collector.on("POST", "/v1/traces", hang := Hang(Answer()))
    runs.run(workflow(echo("a")))
    hang.wait()
    assert runs.run("job").status == "SUCCEEDED"
    assert len(collector.spans) == 1
    hang.release()
    eventually(lambda: len(collector.spans) == 4)


def test_a_collector_that_refuses_is_logged_once(collector, runs, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
    collector.on("POST", "/v1/traces", Answer(status=400))
    runs.run(workflow(echo("a"), echo("b")))
    assert len(collector.spans) == 3
    assert caplog.text.count("Traces may be lost") == 1


def test_a_variable_that_the_library_refuses_is_logged_and_fails_no_run(collector, runs, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_BSP_MAX_QUEUE_SIZE", "-1")
    assert runs.run(workflow(echo("a"))).status == "SUCCEEDED"
    assert (caplog.text.count("No trace is sent"), collector.spans) == (1, [])


@pytest.mark.parametrize(
    ("variables", "is_on", "warning"),
    [
        ("", False, ""),
        ("EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:9", True, ""),
        ("TRACES_EXPORTER=console", True, ""),
        ("TRACES_EXPORTER=otlp SDK_DISABLED=True", False, ""),
        ("TRACES_EXPORTER=none EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:9", False, ""),
        ("TRACES_EXPORTER=zipkin", False, "OTEL_TRACES_EXPORTER is zipkin"),
        ("TRACES_EXPORTER=otlp EXPORTER_OTLP_PROTOCOL=grpc", False, "OTEL_EXPORTER_OTLP_PROTOCOL is grpc"),
    ],
)
def test_the_standard_variables_turn_traces_on(monkeypatch, variables, is_on, warning):
    monkeypatch.setattr(os, "environ", dict(f"OTEL_{each}".split("=") for each in variables.split()))
    assert (configuration.is_asked_for() and configuration.can_send()) == is_on
    assert [each.msg for each in configuration.check()] == [f"No trace is sent, as {warning}."] * bool(
        warning
    )


def test_traces_that_are_asked_for_without_the_extra_are_warned_of(monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "otlp")
    monkeypatch.setattr(configuration, "PACKAGES", ["an-absent-package"])
    [found] = [each for each in checks.run_checks() if each.id == "agent_platform.W003"]
    assert ".[otel]" in found.hint and not configuration.can_send()


@pytest.mark.backend
@pytest.mark.sqlite_only
def test_an_embedded_server_sends_one_trace_across_a_restart(tmp_path):
    with Collector() as collector:
        # Only a stop sends anything.
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "600000"}
        with empty_installation(tmp_path, **variables) as installation:

            def stop():
                for process in (processes := installation.running):
                    process.terminate()
                assert {process.status() for process in processes} == {0}

            installation.set_up()
            installation.start()
            run = installation.runs.start(workflow(parallel("both", [echo("a")], [gate("g")])))
            eventually(lambda: run.status == "INTERRUPTED")
            stop()
            installation.start()
            run.resume({"hitl_approved": True}).ok()
            eventually(lambda: run.status == "SUCCEEDED")
            stop()
        both = "run job > step both"
        assert collector.lineages() == [f"{both} > step a", f"{both} > step g", both, "run job"]
