import pytest


def log_in(client, user, url="/login/"):
    user.set_password("a long password")
    user.save()
    return client.post(url, {"username": user.username, "password": "a long password"}, follow=True)


def test_the_front_page_leads_through_the_login_to_the_admin(client, owner):
    assert log_in(client, owner, client.get("/").url).request["PATH_INFO"] == "/admin/"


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
