"""Members and roles, and the admin's lists."""

from playwright.sync_api import expect

from tests.browser.test_admin_forms import save
from tests.support.installation import PASSWORD


def open_member(page, name):
    page.goto("/admin/tenancy/user/")
    page.locator("#result_list").get_by_role("link", name=name, exact=True).click()


def test_a_role_opens_the_admin_in_the_members_zone_and_their_changes_outlive_them(
    installation, page, browse
):
    keeper = installation.member("keeper", "agent:assistant:use")
    keeper.post("/agent/assistant/conversation/create", {"title": "On leave"}).ok()
    page.goto("/admin/tenancy/role/add/")
    page.fill("[name=name]", "Keepers")
    for verb in "query", "create":
        page.get_by_label(f"(agent:secret:{verb})").check()
    save(page)
    open_member(page, "keeper")
    page.get_by_label("Keepers").check()
    page.fill("[name=time_zone]", "kolkata")
    save(page)

    theirs = browse(installation.url, "keeper", PASSWORD)
    theirs.get_by_role("link", name="Admin").click()
    expect(theirs.get_by_text("Times are in Asia/Kolkata (UTC+5:30)")).to_be_visible()
    theirs.goto("/admin/tenancy/secret/add/")
    theirs.fill("[name=name]", "kept")
    theirs.fill("[name=value]", "value")
    save(theirs)
    theirs.close()

    open_member(page, "keeper")
    page.get_by_role("link", name="Delete").click()
    expect(page.get_by_text("Conversations: 1")).to_be_visible()
    page.get_by_role("button", name="Yes, I").click()
    expect(page.get_by_text("was deleted successfully")).to_be_visible()
    page.goto("/admin/tenancy/secret/")
    page.get_by_role("link", name="kept", exact=True).click()
    page.get_by_role("link", name="history History").click()
    expect(page.get_by_role("row").last).to_contain_text("keeper (deleted)")


def test_a_rename_to_anothers_name_in_capitals_is_refused(installation, page):
    installation.member("mia")
    installation.member("noor")
    open_member(page, "noor")
    page.fill("[name=username]", "MIA")
    save(page)
    expect(page.get_by_text("The name MIA is taken.")).to_be_visible()


def test_a_list_sorts_as_it_reads_has_no_empty_page_and_shows_that_it_scrolls(page):
    for name in "Zürich", "apple", "Émile", "Banana":
        page.goto("/admin/tenancy/secret/add/")
        page.fill("[name=name]", f"sorted {name}")
        page.fill("[name=value]", "value")
        page.fill("[name=hosts]", ".".join(["a" * 60] * 3))
        save(page)
    page.goto("/admin/tenancy/secret/?q=SORTED&p=9")
    names = page.locator("#result_list .field-name")
    expect(names).to_have_text(["sorted apple", "sorted Banana", "sorted Émile", "sorted Zürich"])

    def expect_shades(left, right):
        page.wait_for_function(
            """wanted => {
                const list = document.querySelector("#changelist .simplebar-content-wrapper");
                return ["::before", "::after"].map(edge => getComputedStyle(list, edge).opacity) == wanted;
            }""",
            arg=f"{left},{right}",
        )

    expect_shades(0, 1)
    page.locator("#changelist .simplebar-content-wrapper").evaluate("list => list.scrollTo(1e6, 0)")
    expect_shades(1, 0)
    page.goto("/admin/tenancy/user/")
    expect_shades(0, 0)
