import pytest
from django.db.models import F

from agent_platform.db.prepared import prepared, prepared_update, update_fields
from agent_platform.tenancy.accounts import create_tenant
from agent_platform.tenancy.models import Role

pytestmark = pytest.mark.usefixtures("transactional_db")


def named(tenant_id, name):
    return Role.rows.of(tenant_id).filter(name=name)


def test_it_gives_what_the_queryset_would_now_for_these_arguments():
    ours, theirs = (create_tenant(code, None).tenant_id for code in ("ours", "theirs"))
    models = prepared(lambda tenant_id, name: named(tenant_id, name).select_related("tenant"))
    pairs = prepared(lambda name, tenant_id: named(tenant_id, name).values_list("pk", "permissions"))
    ids = prepared(lambda tenant_id, name: named(tenant_id, name).values_list("pk", flat=True))
    name = "it's 100%s"
    assert models(ours, name) == []

    role = Role(tenant_id=ours, name=name, permissions=["a"])
    role.save()

    assert [
        (each, each.permissions, each._state.fields_cache["tenant"].pk) for each in models(ours, name)
    ] == [(role, ["a"], ours)]
    assert pairs(name, ours) == [(role.pk, ["a"])]
    assert ids(ours, name) == [role.pk]
    assert models(theirs, name) == models(None, name) == models(ours, "other") == []


def test_an_update_changes_only_the_rows_and_fields_that_it_names():
    ours, theirs = (create_tenant(code, None).tenant_id for code in ("ours", "theirs"))
    role, other = Role(tenant_id=ours, name="a"), Role(tenant_id=theirs, name="a")
    role.save()
    other.save()
    rename = prepared_update(lambda tenant_id, old, new: (named(tenant_id, old), {"name": new}))

    assert [rename(ours, "a", "it's 100%s"), rename(ours, "a", "b")] == [1, 0]
    role.permissions = ["new"]
    update_fields(role, ("permissions",))

    assert named(ours, "it's 100%s").get().permissions == ["new"]
    assert named(theirs, "a").get().permissions == []


@pytest.mark.parametrize(
    "build",
    [
        lambda name: Role.rows.of(1).filter(name=f"{name}s"),
        lambda name: named(1, name).values("pk"),
        lambda name: named(1, name).annotate(copy=F("name")),
    ],
)
def test_what_it_could_get_wrong_is_refused(build):
    with pytest.raises(TypeError):
        prepared(build)("a")
