from playwright.sync_api import expect

from tests.support.dsl import gate, workflow
from tests.system.remote import settled


def test_home_leads_to_what_waits_and_the_dashboard_draws_its_chart(installation, page):
    run = installation.runs.start(workflow(gate("ask", message="Paint the door?"), id="home_paint"))
    settled(run)
    page.goto("/")
    waiting = page.get_by_role("region", name="Waiting for you")
    waiting.get_by_role("link").filter(has_text="Paint the door?").click()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()

    page.get_by_role("link", name="Admin").click()
    chart = page.get_by_role("img", name="Runs by status")
    expect(chart).to_have_attribute("height", "230")
    assert "Waiting" in chart.evaluate("canvas => Chart.getChart(canvas).legend.legendItems.map(i => i.text)")
    run.client.post("/agent/workflow/cancel", executionId=run.id).ok()
