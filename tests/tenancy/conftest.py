import pytest
from django.test import Client

from agent_platform.tenancy.models import User


@pytest.fixture
def browser():
    def logged_in(user):
        client = Client()
        client.force_login(user)
        return client

    return logged_in


@pytest.fixture
def admin(browser, owner):
    return browser(owner)


@pytest.fixture
def staff(tenant):
    """Makes a member of the admin who holds `agent:` + each of these."""

    def make(*permissions, name="clerk"):
        granted = [f"agent:{permission}" for permission in permissions]
        return User.objects.create_user(name, tenant=tenant, is_staff=True, permissions=granted)

    return make


@pytest.fixture
def root(transactional_db):
    return User.objects.create_superuser("root")
