"""A second workflow, whose runs queue for a few places, and what its journals show of that limit."""

from collections import Counter

from tests.support.dsl import pause, script, workflow

CODE, KEYS, LIMIT = "restock", 4, 2
RUNS = f"FROM chaos.agent_workflow_execution WHERE workflow_code = '{CODE}'"


def key_of(number):
    """Return the same key for runs that start one after another, so that some of them must queue."""
    return number // (2 * LIMIT) % KEYS


def input_for(number):
    """Return a run's input. The first runs keep their places so long that the next is sure to queue."""
    return {"shelf": key_of(number), "seconds": 10 if number < LIMIT else 0.9}


def definition():
    """Return the workflow. Its driver sits out the timer, so faults meet runs with a place and a lease."""
    return workflow(
        pause("hold", "{{$.seconds}}"),
        script("done", "return state.shelf"),
        id=CODE,
        inputs="shelf seconds",
        concurrency={"limit": LIMIT, "key": "{{$.shelf}}"},
    )


def most_at_once(journal, accepted):
    """Return, by key, the most runs that were between their first claim and their end.

    `journal` has the execution, the kind and the status of every entry, in the order of their ids.
    """
    keys = {execution_id: key_of(number) for number, execution_id in accepted.items()}
    begun, most = set(), Counter()
    for execution_id, kind, status in journal:
        if kind == "claim" and execution_id in keys:
            begun.add(execution_id)
            most |= Counter(keys[each] for each in begun)
        elif kind == "rest" and status != "INTERRUPTED":
            begun.discard(execution_id)
    return most
