import pytest

from agent_platform.errors import PlatformError
from tests.approvals.conftest import step
from tests.support.runs import at_once
from tools.approvals import instances, processes
from tools.changes import NotProbed, Rehearsal, Unknown
from tools.diagnosis import diagnose
from tools.gateway import checked_args
from tools.registry import TOOLS

DEPLOY = TOOLS["process_create_and_deploy"]


def refusal(action, *args, **kwargs):
    with pytest.raises(PlatformError) as caught:
        action(*args, **kwargs)
    return caught.value.message


def test_a_known_key_gets_a_new_version_and_the_old_one_can_still_be_started(
    use, deploy, manager, finance, owner
):
    deploy(step("manager"))
    second = deploy(step(" Manager ", "manager", mode="ALL"), step(role="finance"), key=" PURCHASE ")
    assert (second["key"], second["version"]) == ("purchase", 2)

    listed = use("process_list")
    assert listed == {"list": [use("process_get_simple", key="Purchase")], "total": 1}
    assert listed["list"][0]["steps"] == [
        {"name": "Review", "mode": "all", "users": ["manager"], "role": None},
        {"name": "Review", "mode": "any", "users": [], "role": "Finance"},
    ]
    assert len(use("process_get_simple", key="purchase", version=1)["steps"]) == 1
    assert "no version 3" in refusal(use, "process_get_simple", key="purchase", version=3)

    instances.start(owner.identity(), "purchase", {}, version=1)
    assert manager.task["processVersion"] == 1


def test_deployments_at_once_get_a_version_each(deploy, manager):
    deployed = at_once(*[lambda: deploy(step("manager"))] * 4)
    assert sorted(each["version"] for each in deployed) == [1, 2, 3, 4]


def test_a_bad_process_is_refused_by_place_and_changes_nothing(use, deploy, manager, finance, outsider):
    good = step("manager")
    assert "steps[1].users: There is no member named manger. Did you mean manager?" in refusal(
        deploy, good, step("manger")
    )
    assert "no member named outsider" in refusal(deploy, step("outsider"))
    assert "steps[0].role: There is no role named Legal" in refusal(deploy, step(role="Legal"))
    assert "steps[0]: Give users or a role" in refusal(deploy, step())
    assert "steps[0]: Give users or a role" in refusal(deploy, step("manager", role="Finance"))
    assert "steps[0].mode" in refusal(deploy, step("manager", mode="most"))
    assert "steps: Must not be empty" in refusal(deploy)
    assert "steps: Must have a length of at most 50" in refusal(deploy, *[good] * 51)
    assert "key: Use a letter" in refusal(deploy, good, key="a b")
    assert "name: Must not be empty" in refusal(deploy, good, name=" ")
    assert "name: " in refusal(deploy, good, name="\ud800")
    assert use("process_list")["total"] == 0


def test_processes_need_their_permissions_and_stay_in_their_tenant(use, deploy, manager, outsider):
    deploy(step("manager"))
    assert "agent:process:create" in refusal(deploy, step("manager"), user=manager.user)
    assert "agent:process:query" in refusal(use, "process_list", user=manager.user)
    assert use("process_list", user=outsider)["total"] == 0
    assert "no approval process purchase" in refusal(use, "explain_process", key="purchase", user=outsider)
    assert deploy(step("outsider"), user=outsider)["version"] == 1


def test_a_dry_run_makes_the_same_checks_and_writes_nothing(use, deploy, manager, owner):
    deploy(step("manager"))
    rehearsal = Rehearsal(owner.identity())

    def args(*steps, key="purchase"):
        return checked_args(DEPLOY, {"key": key, "name": "Purchase", "steps": list(steps)})

    assert [DEPLOY.rehearse(rehearsal, args(step("manager"))).version for _again in range(2)] == [2, 3]
    assert rehearsal.made["process", "purchase"].version == 3
    assert refusal(DEPLOY.rehearse, rehearsal, args(step("nobody"))) == refusal(deploy, step("nobody"))

    boss = Unknown("{{$.boss}}")
    with pytest.raises(NotProbed, match="boss"):
        DEPLOY.rehearse(rehearsal, args(step(boss), key="leave"))
    assert processes.find(rehearsal, "Leave").version == 1
    change = DEPLOY.describe(rehearsal, args(step(boss)))
    assert (str(change.summary), change.target) == ("Deploy the approval process Purchase", "purchase")
    assert change.detail_json["steps"] == [{"name": "Review", "users": [boss], "mode": "any"}]
    assert [(each["key"], each["version"]) for each in use("process_list")["list"]] == [("purchase", 1)]


def test_a_process_is_explained_and_diagnosed(use, deploy, manager, deputy, approver, finance, owner):
    deploy(step("manager", "deputy", name="Manager"), step(name="Finance", role="Finance", mode="all"))
    instances.start(owner.identity(), "purchase", {})

    explained = use("explain_process", key="purchase")
    assert "Step 1, “Manager”, needs the approval of any one of manager, deputy." in explained["explanation"]
    assert "needs the approval of everyone in the role Finance." in explained["explanation"]
    assert (explained["counts"]["RUNNING"], explained["counts"]["APPROVED"]) == (1, 0)

    def causes(target):
        return [fault.cause for fault in diagnose(owner.identity(), "process", target)]

    assert causes("purchase") == [
        "Nobody can decide the step “Finance”: the role Finance has no active member."
    ]
    approver("accountant", finance)
    assert causes("purchase") == []
    assert "Did you mean purchase?" in causes("purchas")[0]
