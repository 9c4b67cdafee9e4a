import pytest

from agent_platform import navigation
from agent_platform.tenancy.models import User


def log_in(client, user, url="/login/"):
    user.set_password("a long password")
    user.save()
    return client.post(url, {"username": user.username, "password": "a long password"}, follow=True)


def test_the_front_page_leads_through_the_login_to_the_home_page(client, owner):
    assert log_in(client, owner, client.get("/").url).request["PATH_INFO"] == "/"


@pytest.mark.parametrize("url", ["/login/", "/admin/login/?next=/admin/"])
def test_a_member_who_is_not_staff_logs_in_and_is_told_where_they_stand(client, teammate, url):
    assert "You are logged in as teammate" in log_in(client, teammate, url).text
    assert "teammate may not open that page" in client.get("/admin/", follow=True).text


def test_a_wrong_password_is_refused_with_a_message(client, owner):
    assert (
        "correct username and password" in client.post("/login/", {"username": "owner", "password": "x"}).text
    )


@pytest.mark.parametrize("url", ["/logout/", "/admin/logout/"])
def test_logging_out_ends_the_session(browser, owner, url):
    client = browser(owner)
    assert client.post(url).url == "/login/"
    assert client.get("/agent/schema").status_code == 401


def test_any_member_can_change_their_password(client, teammate):
    log_in(client, teammate)
    new = {
        "old_password": "a long password",
        "new_password1": "a new phrase",
        "new_password2": "a new phrase",
    }
    assert "Your password was changed" in client.post("/password/", new, follow=True).text
    assert client.login(username="teammate", password="a new phrase")


@pytest.mark.parametrize(
    "page", ["/password/", "/admin/password_change/", "/admin/tenancy/user/{}/password/"]
)
def test_a_new_password_does_not_undo_a_deactivation_that_came_while_it_was_hashed(
    client, owner, monkeypatch, page
):
    log_in(client, owner)
    hashed = User.set_password

    def meanwhile(user, password):
        User.objects.filter(pk=user.pk).update(is_active=False)
        hashed(user, password)

    monkeypatch.setattr(User, "set_password", meanwhile)
    typed = dict.fromkeys(["new_password1", "new_password2", "password1", "password2"], "a new phrase")
    client.post(page.format(owner.pk), typed | {"old_password": "a long password"})

    owner.refresh_from_db()
    assert (owner.check_password("a new phrase"), owner.is_active) == (True, False)


def test_the_members_pages_and_the_admin_show_one_navigation(browser, owner, teammate, monkeypatch):
    def menus(identity):
        link = navigation.Link(f"<i>{identity.username}</i>", "/password/")
        return [navigation.Section("Sales", [link]), navigation.Section("Unused", [])]

    monkeypatch.setattr(navigation, "_sources", [])
    navigation.register(menus)
    for user, url in (teammate, "/"), (owner, "/password/"), (owner, "/admin/"):
        page = browser(user).get(url).text
        assert f"&lt;i&gt;{user.username}&lt;/i&gt;" in page
        assert ("Sales" in page, "Unused" in page, 'href="/admin/"' in page) == (True, False, user.is_staff)


def test_a_member_chooses_their_language(browser, teammate):
    assert (
        '<html lang="zh-hans">'
        in browser(teammate).post("/language/", {"language": "zh-hans"}, follow=True).text
    )


def test_a_superuser_without_a_tenant_is_told_why_a_members_page_is_closed(browser, db):
    page = browser(User.objects.create_superuser("root")).get("/inbox/")

    assert (page.status_code, "root belongs to no tenant" in page.text) == (403, True)
