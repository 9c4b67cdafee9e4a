import threading
import time

import pytest

from agent_platform import fair_share, threads
from agent_platform.fair_share import FairQueue, Holdings, Share, Slots


def grab(slots, share):
    count = 0
    while slots.take(share, timeout=0):
        count += 1
    return count


@pytest.mark.parametrize(("size", "expected"), [(1, 1), (2, 1), (8, 7), (256, 232)])
def test_a_lone_workflow_may_use_nearly_all(size, expected):
    assert grab(Slots(size), Share(1, "hog")) == expected


def test_ten_greedy_tenants_leave_room_for_another():
    slots = Slots(256)
    assert all(grab(slots, Share(tenant, "hog")) for tenant in range(10))
    assert slots.take(Share("small", "job"), timeout=0)
    assert slots.holdings.total <= 256


def test_a_greedy_workflow_leaves_room_for_its_tenants_others_and_they_for_other_tenants():
    slots = Slots(256)
    taken = [grab(slots, Share(1, f"hog{number}")) for number in range(100)]
    assert all(taken[:6])
    assert grab(slots, Share(2, "job")) >= 3


def test_tenants_take_turns_however_many_workflows_and_items_they_have():
    queue, holdings, order = FairQueue(), Holdings(1), []
    for item in "a1", "a2", "a3", "b1":
        queue.push(Share(1, item[0]), item)
    for item in "x1", "x2":
        queue.push(Share(2, "x"), item)
    while turn := queue.pop(holdings):
        order.append(turn[1])
        holdings.remove(turn[0])
    assert order == ["a1", "x1", "b1", "x2", "a2", "a3"]
    assert (len(queue), holdings.by_tenant, holdings.by_share) == (0, {}, {})


def test_what_comes_free_goes_to_the_tenant_that_holds_least():
    slots, big, small, served = Slots(4, reserve=0), Share(1), Share(2), []
    grab(slots, big)
    waiters = []
    for share in big, small:
        waiters.append(
            threading.Thread(target=lambda share=share: served.append(slots.take(share) and share))
        )
        waiters[-1].start()
        while slots.queued < len(waiters):
            time.sleep(0.001)
    for waiter in reversed(waiters):
        slots.give_back(big)
        waiter.join(10)
    assert served == [small, big]


def test_a_share_has_no_rival_in_a_tenant_or_workflow_that_holds_more():
    slots, hog, sibling, other = Slots(24), Share(1, "hog"), Share(1, "job"), Share(2, "job")
    grab(slots, hog)
    assert slots.take(sibling, timeout=0) and slots.take(other, timeout=0)
    slots.request(hog, lambda: None)
    assert [slots.has_rival(share) for share in (hog, sibling, other)] == [True, False, False]

    slots.request(other, lambda: None)
    assert slots.has_rival(sibling)


def test_a_wait_that_times_out_leaves_the_queue():
    slots = Slots(1)
    with slots.held():
        assert not slots.take(Share(1), timeout=0.01)
    assert (slots.queued, slots.holdings.total) == (0, 0)


def test_a_thread_is_charged_to_its_starters_share():
    seen = []
    with fair_share.charged_to(Share(1, "job")):
        threads.start("child", lambda: seen.append(fair_share.current())).join()
    assert (seen, fair_share.current()) == ([Share(1, "job")], Share())
