"""A deployment under a key that is in use, and the form that the key's process is on."""

from html import unescape

import pytest

from agent_platform.errors import PlatformError
from agent_platform.tenancy.models import User
from tests.approvals.conftest import step
from tests.approvals.test_admin import ADMIN, browser, typed
from tests.approvals.test_processes import DEPLOY
from tests.support.dsl import gate, tool, workflow
from tools.changes import Rehearsal
from tools.gateway import checked_args

AGAIN = {"key": "purchase", "name": "Purchase", "steps": [step("deputy")]}
BY_DEPUTY = {"name": "Review", "users": "deputy"}


@pytest.fixture
def first(make_form, deploy, manager, deputy):
    return deploy(step("manager"), formDesignCode=make_form())


@pytest.fixture
def latest(use):
    def version_and_form():
        process = use("process_get_simple", key="purchase")
        return process["version"], process["formDesignCode"]

    return version_and_form


def test_a_new_version_that_names_no_form_stays_on_its_form(use, first, deploy, deputy):
    assert deploy(step("deputy"), key="PURCHASE")["formDesignCode"] == "orders"

    use("form_data_create", code="orders", data={"sku": "a"})

    assert deputy.task["processVersion"] == 2


def test_keeping_the_form_takes_the_right_to_read_its_rows(first, deploy, tenant):
    designer = User.objects.create_user("designer", tenant=tenant, permissions=["agent:process:create"])

    with pytest.raises(PlatformError, match="form:orders:query"):
        deploy(step("designer"), user=designer)


def test_a_key_is_not_taken_from_one_form_for_another(first, make_form, deploy, latest):
    with pytest.raises(PlatformError, match="approves the rows of the form orders"):
        deploy(step("deputy"), formDesignCode=make_form("leave"))

    assert latest() == (1, "orders")


def test_taking_a_process_off_its_form_is_announced_before_and_after(use, owner, first, latest):
    def described(**more):
        change = DEPLOY.describe(Rehearsal(owner.identity()), checked_args(DEPLOY, AGAIN | more))
        return str(change.summary), change.detail_json.get("formDesignCode")

    assert described() == ("Deploy the approval process Purchase", "orders")
    assert described(formDesignCode="") == (
        "Deploy the approval process Purchase, and take it off the form orders",
        None,
    )

    deployed = use(DEPLOY.name, **AGAIN, formDesignCode="")

    assert deployed["warnings"] == ["Rows of the form orders no longer start this process."]
    assert latest() == (2, None)


@pytest.mark.parametrize("more", [{}, {"formDesignCode": ""}])
def test_a_gate_does_not_cover_a_form_that_the_key_gained_while_it_waited(
    runs, make_form, deploy, deputy, latest, more
):
    run = runs.run(workflow(gate("ask"), tool("deploy", DEPLOY.name, AGAIN | more)))
    deploy(step("deputy"), formDesignCode=make_form())

    assert run.approve().errorCode == "PLAN_CHANGED"
    assert latest() == (1, "orders")


def test_a_run_can_put_a_process_on_a_form_and_deploy_it_again(runs, make_form, deputy, latest):
    bind = tool("bind", DEPLOY.name, AGAIN | {"formDesignCode": make_form()})

    run = runs.run(workflow(gate("ask"), bind, tool("again", DEPLOY.name, AGAIN))).approve()

    assert (run.status, latest()) == ("SUCCEEDED", (2, "orders"))


def test_the_admin_refuses_to_add_a_process_under_a_key_that_is_in_use(owner, first, deploy, latest):
    other = deploy(step("manager"), key="leave")["id"]

    for page in "add", f"{other}/new_version":
        refused = browser(owner).post(f"{ADMIN}process/{page}/", typed(BY_DEPUTY, key="Purchase"))
        assert "The process “Purchase” has the key purchase already" in refused.text
        assert 'value="deputy"' in refused.text

    assert latest() == (1, "orders")


def test_the_admin_takes_a_process_off_its_form_only_if_the_box_is_emptied(
    owner, make_form, deploy, manager, deputy, latest
):
    admin, page = browser(owner), f"{ADMIN}process/{deploy(step('manager'))['id']}/new_version/"
    deploy(step("manager"), formDesignCode=make_form())

    # As from a page that was opened before the process had a form.
    admin.post(page, typed(BY_DEPUTY) | {"form_design_code": "", "shown_form": ""})
    assert latest() == (3, "orders")

    opened = admin.get(page).context["form"].initial
    assert (opened["form_design_code"], opened["shown_form"]) == ("orders", "orders")
    done = admin.post(page, typed(BY_DEPUTY) | {"form_design_code": "", "shown_form": "orders"}, follow=True)
    assert "Rows of the form orders no longer start this process" in unescape(done.text)
    assert latest() == (4, None)


def test_the_admin_makes_no_version_that_is_just_like_the_latest(owner, deputy, latest):
    for _click in range(2):
        page = browser(owner).post(ADMIN + "process/add/", typed(BY_DEPUTY), follow=True)
        assert "Version 1 of purchase is deployed" in page.text

    assert latest() == (1, None)
