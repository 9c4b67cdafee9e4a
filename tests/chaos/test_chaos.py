import os
from collections import Counter

import psutil
import pytest

from tests.chaos import campaign, faults, limited, verdict
from tests.chaos.workload import due


@pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="belongs to the pass on MariaDB")
@pytest.mark.timeout(400)
def test_one_round_of_every_fault_breaks_no_promise():
    before = set(psutil.Process().children(recursive=True))
    evidence = campaign.run(seed=1, runs=faults.MIN_RUNS * len(faults.KINDS), rounds=1, seconds=240)
    print(verdict.report(evidence))

    assert not verdict.problems(evidence)
    assert set(psutil.Process().children(recursive=True)) <= before
    # The faults have left their marks.
    assert evidence.faults.keys() == faults.KINDS.keys()
    assert {outcome for _entry, outcome in evidence.doubts} == {"happened", "repeat"}
    assert any(len(keys) > 1 for keys in evidence.keys.values())
    assert evidence.have_queued and max(evidence.most_at_once.values()) == limited.LIMIT
    assert evidence.takeovers >= 3
    assert evidence.refusals["DATABASE_UNAVAILABLE"]


@pytest.mark.sqlite_only
@pytest.mark.timeout(300)
def test_an_embedded_server_that_is_killed_at_shared_commits_breaks_no_promise():
    runs = faults.MIN_RUNS * len(faults.EMBEDDED_KINDS)
    evidence = campaign.run(seed=1, runs=runs, rounds=1, seconds=200, embedded=True)
    print(verdict.report(evidence))

    assert not verdict.problems(evidence)
    assert evidence.faults.keys() == faults.EMBEDDED_KINDS.keys()
    assert evidence.takeovers


@pytest.mark.parametrize(
    ("problem", "spoil"),
    [
        ("stuck", lambda seen: seen.stuck.append("Waited in vain.")),
        ("runs lost", lambda seen: seen.outcomes.clear()),
        ("runs doubled", lambda seen: seen.outcomes.update({8: "SUCCEEDED"})),
        ("runs that ended wrongly or never", lambda seen: seen.outcomes.update({7: "FAILED"})),
        ("keys over their limit", lambda seen: seen.most_at_once.update([0])),
        ("limited runs lost", lambda seen: seen.limited_outcomes.clear()),
        ("limited runs doubled", lambda seen: seen.limited_outcomes.update({10: "SUCCEEDED"})),
        ("limited runs stranded or failed", lambda seen: seen.limited_outcomes.update({9: "CREATED"})),
        ("steps committed twice", lambda seen: seen.steps.update([(7, "order")])),
        ("rows lost", lambda seen: seen.rows.pop("0 line1")),
        ("rows doubled or not due", lambda seen: seen.rows.update(["0 order"])),
        ("payments lost", lambda seen: seen.booked.pop("0 balance")),
        ("payments sent unasked", lambda seen: seen.doubts.clear()),
        ("idempotent calls lost", lambda seen: seen.keys.clear()),
        ("idempotent calls under two keys", lambda seen: seen.keys["0 notify"].append("other")),
    ],
)
def test_each_check_can_fail(problem, spoil, tmp_path):
    rows, payments, _notices = map(Counter, due(0))
    evidence = verdict.Evidence(
        seed=1,
        runs=1,
        folder=tmp_path,
        accepted={0: 7},
        doubts=[("0 deposit", "repeat")],
        outcomes={7: "SUCCEEDED"},
        limited={0: 9},
        limited_outcomes={9: "SUCCEEDED"},
        most_at_once=Counter({0: limited.LIMIT}),
        rows=rows,
        steps=Counter([(7, "order")]),
        sent=payments + Counter(["0 deposit"]),
        booked=payments,
        keys={"0 notify": ["key", "key"]},
    )
    assert "PASSED" in verdict.report(evidence)

    spoil(evidence)
    assert list(verdict.problems(evidence)) == [problem]
    assert f"FAILED, {problem}: 1" in verdict.report(evidence)


def test_a_run_counts_towards_its_key_from_its_first_claim_to_its_end():
    accepted = {0: "a", 1: "b", 2: "c", 4: "other key"}
    journal = [("a", "claim", ""), ("a", "rest", "INTERRUPTED"), ("b", "claim", ""), ("b", "claim", "")]
    journal += [("other key", "claim", ""), ("a", "rest", "SUCCEEDED"), ("c", "claim", "")]

    assert limited.most_at_once(journal, accepted) == {0: 2, 1: 1}
    assert limited.most_at_once([each for each in journal if each[2] != "SUCCEEDED"], accepted)[0] == 3
