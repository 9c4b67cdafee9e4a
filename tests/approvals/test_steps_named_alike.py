import pytest

from tests.approvals.conftest import APPROVAL, as_first_released, step
from tools.approvals import instances


@pytest.mark.parametrize("upgraded", [False, True])
def test_reassigning_minds_only_the_present_step_though_an_earlier_one_has_its_name(
    owner, api, deploy, manager, deputy, approver, approvals, upgraded
):
    director, auditor = approver("director"), approver("auditor")
    deploy(step("manager"), step("deputy", "director", "auditor", mode="all"))
    instances.start(owner.identity(), "purchase", {})
    manager.approve()
    deputy.approve()
    if upgraded:
        as_first_released()

    def reassign(name):
        return api(owner).post(APPROVAL + "reassign", {"id": director.task["id"], "assignees": [name]})

    assert [reassign(name).error for name in ("deputy", "auditor")] == ["APPROVAL_ALREADY_ASKED"] * 2
    reassign("manager").ok()
    manager.approve()
    auditor.approve()
    assert approvals()[0]["status"] == "APPROVED"
