"""What the manifest says is what happens, for generated workflows with random data and answers.

TEST_SEEDS=5000 tries that many workflows, and TEST_SEEDS=1234:1235 just one.
"""

import os
import re
from collections import Counter
from itertools import product

import pytest

from agent_platform.api.schemas import PageQuery
from agent_platform.tenancy.admission import admit
from tests.manifest.edits import SIDES, EditedTrial, through_resources
from tests.manifest.trials import MEDDLER, Answered, Asked, Trial, Write
from tests.plugin import toolset
from tests.support.generator import generate
from tests.support.records import column, unique
from workflows.analysis.outline import remaining, routes, steps, walker
from workflows.definitions import operations as definitions
from workflows.engine import lifecycle, reapproval
from workflows.engine.driver import Driver
from workflows.executions import receipts
from workflows.models import Step

# Between them, these meet each of the cases below.
USUAL = (1, 2, 4, 8, 9, 10, 16)
ASKED_FOR = os.environ.get("TEST_SEEDS")
SEEDS = range(*map(int, ASKED_FOR.split(":"))) if ASKED_FOR else USUAL

CASES = {
    *(f"a run that ends {status}" for status in ("SUCCEEDED", "FAILED", "REJECTED", "COMPENSATED")),
    *(f"a write that is {certainty}" for certainty in ("always", "conditional", "per_item", "on_failure")),
    *(f"a gate that is {verdict}" for verdict in ("approved", "rejected", "timeout")),
    *(f"a gate within {block}" for block in ("loop", "both", "sub")),
    "an undo",
    "a run that succeeds after a retry",
    "a write behind a gate that stops",
    "a write behind a test of an answer",
    "a gated workflow whose gates all refuse",
    "an irreversible step that runs though all gates refuse",
    "a write after the blocks around its gate",
    "a write in a loop that its gate showed item by item",
    "a settled value",
    "an unsettled value",
    "an edited value",
    "a row as its gate showed it",
}
USUAL_WITH_EDITS = (27, 48, 59)
CASES_WITH_EDITS = {
    *(f"{kind} as {who}" for kind in ("DATA_WRITE", "DATA_INTERFACE") for who in ("approved", "started")),
    "a write that was approved again after an edit",
}


class Broken(AssertionError):
    """A promise, by its name."""


def promise(name, holds, *evidence):
    if not holds:
        raise Broken(name, *evidence)


def pattern(path):
    return re.sub(r"(loop\d+)\[\d+\]", r"\1[*]", path)


def covers(shown, path):
    return re.fullmatch(re.escape(shown).replace(r"\*", r"\d+"), path)


def fork(one, other):
    """The first segments in which two paths differ."""
    pairs = zip(one.split("/"), other.split("/"), strict=False)
    return next(((a, b) for a, b in pairs if a != b), ("", ""))


def side_by_side(one, other):
    """In different items or branches of one block."""
    a, b = fork(one, other)
    return "[" in a and "[" in b and a.split("[")[0] == b.split("[")[0]


def values_of(change):
    detail = change["detail"]
    return detail.get("data") or detail.get("arguments", detail.get("params", {})).get("text")


def leaves(shown, actual):
    if isinstance(shown, dict) and isinstance(actual, dict) and "$unknown" not in shown:
        yield from (pair for key in shown for pair in leaves(shown[key], actual.get(key, KeyError)))
    elif isinstance(shown, list) and isinstance(actual, list) and len(shown) == len(actual):
        yield from (pair for each in zip(shown, actual, strict=True) for pair in leaves(*each))
    else:
        yield shown, actual


def unsettled(value):
    return isinstance(value, dict) and "$unknown" in value


class Judge:
    """Holds one trial against the manifests, and counts the cases that it met."""

    def __init__(self, trial, manifest, met):
        self.trial, self.manifest, self.met = trial, manifest, met
        self.writes = trial.of(Write)
        self.succeeded = trial.execution.status == "SUCCEEDED"

    def all(self, *, gated):
        self.met[f"a run that ends {self.trial.execution.status}"] += 1
        self.met["a run that succeeds after a retry"] += self.succeeded and self.trial.retries > 0
        if self.trial.refusing:
            self.refusals(gated)
        self.whole_manifest()
        for asked in self.trial.of(Asked):
            self.gate(asked)
        for write in self.writes:
            self.replaced_row(write)
            if write.route:
                self.route(write)
        self.records()

    def before(self, event):
        return self.trial.events[: self.trial.events.index(event)]

    def approvals_before(self, write):
        answers = self.trial.of(Answered, self.before(write))
        return [each.asked for each in answers if each.verdict == "approved"]

    def whole_manifest(self):
        changes = {change["path"]: change for change in self.manifest["changes"]}
        stops = {each["path"] for each in self.manifest["approvals"] if each["onReject"] == "stop"}
        promise("not degraded", not self.manifest["degraded"])
        for write in self.writes:
            promise("listed", pattern(write.path) in changes, write.path)
            change = changes[pattern(write.path)]
            self.met[f"a write that is {change['certainty']}"] += 1
            self.met["an undo"] += bool(change["undoes"])
            self.values(change, write)
            if gates := set(change["gatedBy"]):
                self.met[
                    "a write behind " + ("a gate that stops" if gates <= stops else "a test of an answer")
                ] += 1
                approved = {
                    pattern(asked.path)
                    for asked in self.approvals_before(write)
                    if not side_by_side(asked.path, write.path)
                }
                promise("gated", gates & approved, write.path)
        if self.succeeded:
            self.always(self.manifest)

    def always(self, manifest):
        # Whoever is asked again can still refuse a write that was certain.
        if not any(
            "#ask" in each.asked.path and each.verdict != "approved" for each in self.trial.of(Answered)
        ):
            certain = {change["path"] for change in manifest["changes"] if change["certainty"] == "always"}
            promise("always", certain <= {write.path for write in self.writes}, certain)

    def refusals(self, gated):
        rung = [write.path for write in self.writes if self.is_bell(write)]
        self.met["a gated workflow whose gates all refuse"] += (
            gated and self.manifest["riskLevel"] == "IRREVERSIBLE"
        )
        self.met["an irreversible step that runs though all gates refuse"] += bool(rung)
        promise("V11", not (gated and rung), rung)

    def is_bell(self, write):
        return any(
            change["tool"] == "ring_bell" and covers(change["path"], write.path)
            for change in self.manifest["changes"]
        )

    def gate(self, asked):
        later = [change for change in asked.manifest["changes"] if side_by_side(asked.path, change["path"])]
        changes = [change for change in asked.manifest["changes"] if change not in later]
        earlier = self.before(asked)
        done = {write.path for write in self.trial.of(Write, earlier)}
        promise("not degraded", not asked.manifest["degraded"], asked.path)
        promise("scoped", asked.manifest["scope"]["path"] == asked.path, asked.manifest["scope"])
        self.met.update(f"a gate within {block}" for block in re.findall(r"([a-z]+)[^/]*/", asked.path))
        for change, write in product(later, self.writes):
            in_later_item = write not in earlier and side_by_side(asked.path, write.path)
            if in_later_item and covers(change["path"], write.path) and not change["undoes"]:
                self.values(change, write, asked)
        for write in self.writes:
            if write in earlier or side_by_side(asked.path, write.path) or self.undoes_the_past(asked, write):
                continue
            shown = [change for change in changes if covers(change["path"], write.path)]
            if not shown and "list" in asked.edits:
                promise(
                    "listed at a gate", pattern(write.path) in {pattern(each["path"]) for each in changes}
                )
                continue
            promise("listed at a gate", len(shown) == 1, asked.path, write.path)
            self.met["a write after the blocks around its gate"] += "[" in fork(asked.path, write.path)[0]
            self.met["a write in a loop that its gate showed item by item"] += bool(
                re.match(r"loop\d+\[\d", fork(asked.path, shown[0]["path"])[1])
            )
            self.values(shown[0], write, asked)
        promise("not shown twice", not done & {change["path"] for change in changes}, asked.path)
        for answer in self.trial.of(Answered):
            if answer.asked is asked:
                self.met[f"a gate that is {answer.verdict}"] += 1
                if self.succeeded and answer.verdict == "approved":
                    self.always(asked.manifest)

    def undoes_the_past(self, asked, write):
        """A gate shows the undos of the steps that follow it, and of the blocks around it."""
        if not write.path.endswith("#undo"):
            return False
        steps = Step.of(self.trial.execution).order_by("seq")
        step = write.path.removesuffix("#undo")
        opened = steps.filter(path=asked.path, status="RUNNING").first()
        return steps.filter(path=step, status="SUCCESS", seq__lt=opened.seq).exists()

    def values(self, change, write, asked=None):
        marks = [str(value).strip("[']").split("'")[0] for value in asked.edits.values()] if asked else []
        for shown, actual in leaves(values_of(change), write.values) if write.values else ():
            if unsettled(shown):
                self.met["an unsettled value"] += 1
            elif any(mark in str(actual) for mark in marks):
                self.met["an edited value"] += 1
            else:
                self.met["a settled value"] += bool(asked)
                same = shown == actual and type(shown) is type(actual)
                promise("as shown", same, asked and asked.path, write.path, shown, actual)

    def last_showings(self, write):
        """For each gate that approved the write, the last time that it did, and the detail that it showed."""
        return {
            asked.manifest["scope"]["fromNodeId"]: (asked, change["detail"])
            for asked in self.approvals_before(write)
            for change in asked.manifest["changes"]
            if covers(change["path"], write.path)
        }.values()

    def route(self, write):
        """A write goes where each of its gates showed it going; and, unless asked again, its starter."""
        kind, side = write.route
        showings = self.last_showings(write)
        for asked, detail in showings:
            self.met[f"{kind} as approved"] += 1
            shown = detail["url"].rpartition("/")[2] if "url" in detail else asked.routes[kind]
            promise("as approved", shown == side, asked.path, write.path, shown, side)
        if any(asked.path.endswith("#ask") for asked, _detail in showings):
            self.met["a write that was approved again after an edit"] += 1
        elif not any(each.path.endswith("#ask") for each in self.approvals_before(write)):
            self.met[f"{kind} as started"] += 1
            *_older, started = (routes for at, routes in self.trial.pinned if at <= len(self.before(write)))
            promise("as started", started[kind] == side, write.path, started, side)

    def replaced_row(self, write):
        """What someone else wrote is replaced only if each gate that approved the write showed it."""
        if not write.replaced or write.replaced["at"] != MEDDLER:
            return
        for asked, detail in self.last_showings(write):
            shown = detail.get("before", {}).get("text")
            if not unsettled(shown) and detail["data"].get("sku", write.values["sku"]) == write.values["sku"]:
                self.met["a row as its gate showed it"] += 1
                promise(
                    "before", shown == write.replaced["text"], asked.path, write.path, shown, write.replaced
                )

    def records(self):
        execution = self.trial.execution
        listed = receipts.receipt(execution, PageQuery(page_size=1000)).changes
        happened = sorted(write.path for write in self.writes)
        promise("receipt", sorted(change.path for change in listed) == happened, happened)
        by_path = {write.path: write for write in self.writes}
        for change in listed:
            values = by_path[change.path].values
            recorded = values_of({"detail": change.detail})
            promise("receipt", not values or all(a == b for a, b in leaves(recorded, values)), change.path)
        machine = lifecycle.folded(execution)
        refolded = machine.status, dict(machine.state)
        promise("refolded", refolded == (execution.status, execution.variable_snapshot), refolded)
        stale = Step.of(execution).filter(status="FAILURE", detail__contains="PLAN_CHANGED").exists()
        edited = any(asked.edits for asked in self.trial.of(Asked))
        promise("stale only if changed", not stale or self.trial.meddled or edited)


def after(hook, move):
    return lambda driver, task: (hook(task), move(driver, task))


@pytest.fixture
def prove(owner, use, make_table, make_form, register, partner, monkeypatch):
    """Tries the workflows of these seeds, and gives the cases that they met."""
    columns = column("sku", length=200), column("at", "TEXT"), column("text", "TEXT")
    make_form("rows", make_table("biz_rows", *columns, indexes=[unique("sku")]))
    move = Driver._move
    for sku in "S1", "S2":
        use("form_data_create", code="rows", data={"sku": sku})
    identity = admit(owner.pk, owner.tenant_id)

    def add_resources():
        register("crm", "POST /left")
        use("datamodel_update", tableName="biz_rows", addColumns=[column(side) for side in SIDES])
        field = {"field": "side", "title": "Side", "widget": "text", "column": "left"}
        use("form_update", code="rows", patch={"formFields": [field]})
        use("form_publish_bundle", code="rows")

    def one(seed, met, edits):
        case = generate(seed, rows=True)
        dsls = map(through_resources, case.definitions) if edits else case.definitions
        *children, parent = (definitions.create(identity, dsl) for dsl in dsls)
        for child in children:
            definitions.publish(identity, child.pk)
        report = definitions.verdict(identity, parent)
        manifest = report.manifest().model_dump(by_alias=True, mode="json")
        definitions.publish(identity, parent.pk, manifest["planHash"])
        gated = not any(each.rule == "V11" and "ring_bell" in each.message for each in report.warnings)
        for number in range(3):
            if edits:
                trial = EditedTrial(identity, use, (seed, number), refusing=False, partner=partner)
                monkeypatch.setattr(Driver, "_move", after(trial.before_move, move))
                manifest["planHash"] = definitions.verdict(identity, parent).preview.plan.hash
            else:
                trial = Trial(identity, use, (seed, number), refusing=number == 0)
            monkeypatch.setattr(toolset, "_hook", trial.called)
            trial.run(case.code, case.input(number), None if gated else manifest["planHash"])
            Judge(trial, manifest, met).all(gated=gated)

    def prove(seeds, *, edits=False):
        met = Counter()
        if edits:
            add_resources()
        for seed in seeds:
            try:
                one(seed, met, edits)
            except Exception as error:
                error.add_note(f"TEST_SEEDS={seed}:{seed + 1}")
                raise
        return met

    return prove


@pytest.mark.timeout(180 + 20 * len(SEEDS))
def test_what_the_manifest_says_is_what_happens(prove):
    met = prove(SEEDS)
    assert ASKED_FOR or not CASES - set(+met)


@pytest.mark.timeout(180 + 20 * len(SEEDS))
def test_it_holds_whatever_is_edited_between_any_two_steps(prove):
    met = prove(SEEDS if ASKED_FOR else USUAL_WITH_EDITS, edits=True)
    assert ASKED_FOR or not CASES_WITH_EDITS - set(+met)


def test_a_write_that_is_held_only_to_its_runs_start_is_caught(prove, monkeypatch):
    monkeypatch.setattr(reapproval, "approved", lambda _terms: [])
    with pytest.raises(Broken) as caught:
        prove(USUAL_WITH_EDITS, edits=True)
    assert caught.value.args[0] == "as approved"


def every_step_is_certain(_visit, ways):
    way = walker.merge_alternatives(ways)
    return way._replace(must=way.may)


@pytest.mark.parametrize(
    ("broken", "seed", "fault"),
    [
        ("listed", 4, (steps, "add_undo", lambda *_any: None)),
        ("always", 6, (walker, "_succeeded", every_step_is_certain)),
        ("V11", 1, (routes, "_refused", lambda *_any: [])),
        ("as shown", 6, (remaining, "_unsettle", lambda _names, _place, way: way)),
        ("before", 4, (reapproval, "check_rows", lambda *_any: None)),
    ],
)
def test_a_fault_in_the_analysis_is_caught(prove, monkeypatch, broken, seed, fault):
    monkeypatch.setattr(*fault)
    with pytest.raises(Broken) as caught:
        prove([seed])
    assert caught.value.args[0] == broken
