from tests.support.dsl import gate, workflow
from tests.support.installation import PASSWORD
from tests.support.worker import eventually


def test_a_member_answers_on_a_phone_without_javascript(installation, browse):
    installation.command("create_user approver --tenant acme --password-env PASSWORD")
    ask = gate("ask", assignees=["approver"], editable=["qty", "memo"])
    run = installation.runs.start(workflow(ask, id="by_phone", inputs="qty memo"), qty=10, memo="\na\nb ")
    eventually(lambda: run.waits)

    phone = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
    page = browse(installation.url, "approver", PASSWORD, **phone)
    page.get_by_label("Menu").click()
    page.get_by_label("Main").get_by_text("Inbox").click()
    page.get_by_label("qty").fill("8")
    page.get_by_label("qty").press("Enter")  # It must not approve.
    page.get_by_label("qty").fill("7")
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_text("Your answer is recorded.").wait_for()

    eventually(lambda: run.status == "SUCCEEDED")
    assert (run.state["qty"], run.state["memo"]) == (7, "\na\nb ")
