import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agent_platform.tenancy.accounts import retire_tenant
from agent_platform.tenancy.models import Token, User
from tests.tenancy.test_admin import edit


@pytest.fixture
def credentials(browser, api):
    """`credentials(user)` logs in and issues a token. It gives a function that tells which still work."""

    def of(user):
        page, program = browser(user), api(user)
        return lambda: (
            page.get("/inbox/").status_code == 200,
            program.get("/agent/notice/page").status == 200,
        )

    return of


def in_sql(member, active):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE tenancy_user SET is_active = %s WHERE id = %s", [active, member.pk])


def by_saving(member, active):
    member.is_active = active
    member.save(update_fields=["is_active"])


def by_query(member, active):
    User.objects.filter(pk=member.pk, is_active=not active).update(is_active=active)


def in_bulk(member, active):
    member.is_active = active
    User.objects.bulk_update([member], ["is_active"])


def by_retiring(member, active):
    retire_tenant(member.tenant)


@pytest.mark.parametrize(
    ("deactivate", "activate"),
    [(by_saving, in_sql), (by_query, in_sql), (in_bulk, in_sql), (by_retiring, in_sql), (in_sql, by_saving)],
)
def test_a_member_comes_back_without_their_sessions_and_tokens(
    credentials, teammate, outsider, deactivate, activate
):
    theirs, others = credentials(teammate), credentials(outsider)
    deactivate(teammate, False)
    activate(teammate, True)
    assert (theirs(), others(), credentials(teammate)()) == ((False, False), (True, True), (True, True))


def test_the_admin_revokes_them_on_deactivating_and_on_no_other_edit(credentials, browser, owner, teammate):
    theirs = credentials(teammate)
    edit(browser(owner), teammate, email="new@example.com")
    assert theirs() == (True, True)
    edit(browser(owner), teammate, is_active="")
    edit(browser(owner), teammate)
    assert (teammate.is_active, theirs()) == (True, (False, False))


def test_the_upgrade_revokes_those_of_members_who_are_inactive_already(credentials, owner, teammate):
    gone, staying = credentials(teammate), credentials(owner)
    in_sql(teammate, False)
    executor = MigrationExecutor(connection)
    migration = executor.loader.get_migration("tenancy", "0002_revoke_inactive_members")
    executor.apply_migration(executor.loader.project_state(migration.dependencies), migration)

    assert (Token.rows.across_tenants().count(), Session.objects.count()) == (1, 1)
    in_sql(teammate, True)
    assert (gone(), staying()) == ((False, False), (True, True))
