"""The admin under its Content-Security-Policy. The `page` fixture fails a test on any violation."""

from playwright.sync_api import expect

from tests.support.installation import PASSWORD


def test_the_admin_runs_no_inline_script_and_reaches_no_other_site(installation, chromium, partner):
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"{installation.url}/login/?next=/admin/")
        page.fill("[name=username]", "acme-admin")
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        page.evaluate(
            """url => {
                window.refused = new Set();
                addEventListener("securitypolicyviolation", event => refused.add(event.effectiveDirective));
                document.body.insertAdjacentHTML("beforeend", `<img src="${url}" onerror="ran = true">`);
            }""",
            partner.url,
        )
        page.wait_for_function("() => window.ran || refused.size == 2")
        assert (page.evaluate("window.ran"), partner.requests) == (None, [])


def test_the_pages_with_scripts_work(page):
    page.goto("/admin/approvals/process/add/")
    steps = page.locator("#steps > *")
    before = steps.count()
    page.get_by_role("button", name="Add a step").click()
    expect(steps).to_have_count(before + 1)

    page.goto("/admin/tenancy/user/")
    page.locator("#action-toggle").check()
    expect(page.locator("select[name=action]")).to_be_visible()

    page.goto("/agent/docs")
    expect(page.get_by_text("/agent/workflow/run", exact=True).first).to_be_visible()


def test_no_list_or_add_page_raises_an_error_in_the_console(page):
    def links(selector):
        return set(page.locator(selector).evaluate_all("links => links.map(link => link.pathname)"))

    page.goto("/admin/")
    lists, add_pages = links("#nav-sidebar a[href^='/admin/']"), set()
    for path in sorted(lists):
        assert page.goto(path).ok
        add_pages |= links("a[href$='/add/']")
    for path in sorted(add_pages):
        assert page.goto(path).ok
    assert {"/admin/llm/modelprice/add/", "/admin/workflows/definition/add/"} <= add_pages
