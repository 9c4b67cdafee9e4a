from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from decimal import Decimal
from functools import partial

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agent_platform import clock
from agent_platform.llm.calls import Purpose
from agent_platform.llm.models import Quota, Tally
from agent_platform.llm.quotas import use_of
from agent_platform.llm.signals import quota_warned
from agent_platform.tenancy.models import User
from tests.llm.support import add, failure, logged, price
from tests.support.locks import await_blocked, on_mysql
from tests.support.provider import Stream
from tests.support.runs import meanwhile

PAGES = "/admin/llm/quota/"


@pytest.fixture(autouse=True)
def five_tokens_a_call(provider, model):
    provider.reply(lambda request: "two words")


@pytest.fixture
def limit(tenant):
    return partial(Quota.rows.of(tenant.pk).create, tenant=tenant)


@pytest.fixture
def hear():
    heard = []

    def receive(message, **_signal):
        heard.append(message)

    quota_warned.connect(receive)
    yield heard
    quota_warned.disconnect(receive)


def save(browser, quota=None, **fields):
    form = {"dimension": "TENANT", "period": "DAY", "token_limit": 10, "warn_ratio": 0.8, "enabled": "on"}
    page = browser.post(f"{PAGES}{quota.pk}/change/" if quota else f"{PAGES}add/", form | fields, follow=True)
    return page.text


def test_a_spent_quota_stops_chat_streams_and_embeddings_before_any_request(
    ask, vectors, embedding_model, provider, limit, at
):
    at("2030-12-31 23:59")
    limit(token_limit=7)
    ask()
    vectors()
    for error in [failure(ask), failure(ask, on_delta=print), failure(vectors)]:
        assert (error.code, error.status, error.retryable) == ("AGENT_QUOTA_EXCEEDED", 429, False)
        assert "Monthly quota of the tenant is spent (7 of 7 tokens). It starts again on 2031-01-01" in str(
            error
        )
    assert len(provider.requests) == 2
    assert logged(embedding_model, "error_code")[2:] == ["AGENT_QUOTA_EXCEEDED"] * 3


def test_each_further_request_of_a_call_is_checked_too(ask, vectors, model, embedding_model, provider, limit):
    quota = limit(token_limit=10)
    assert failure(vectors, texts=["a"] * 30).code == "AGENT_QUOTA_EXCEEDED"
    quota.token_limit = 11
    quota.save()
    provider.reply(Stream(" ", finish_reason=None))
    assert failure(ask, on_delta=print).code == "AGENT_QUOTA_EXCEEDED"
    assert len(provider.requests) == 2


def test_a_quota_counts_and_stops_only_its_own_target(ask, model, limit, teammate, outsider):
    add(model, "theirs", tenant=outsider.tenant)
    for dimension, target, theirs, others in [
        ("USER", str(teammate.pk), {"user": teammate}, {}),
        ("AGENT", "desk", {"purpose": Purpose("a", agent_code="Desk")}, {"purpose": Purpose("a", "desk")}),
        ("WORKFLOW", "pay", {"purpose": Purpose("a", "pay")}, {}),
        ("TENANT", "", {}, {"user": outsider}),
    ]:
        quota = limit(dimension=dimension, target=target, token_limit=50 if dimension == "TENANT" else 5)
        ask(**others)
        ask(**theirs)
        assert failure(ask, **theirs).code == "AGENT_QUOTA_EXCEEDED"
        ask(**others)
        quota.enabled = False
        quota.save()
    assert ask().text == "two words"


def test_a_quota_added_midway_counts_its_period_so_far_and_starts_again(ask, limit, at):
    for moment in ["2030-01-31 23:59", "2030-02-01 00:00", "2030-02-02 23:59"]:
        at(moment)
        ask()
    daily, monthly = limit(period="DAY", token_limit=5), limit(period="MONTH", token_limit=15)
    assert (use_of(daily).tokens, use_of(monthly).tokens) == (5, 10)
    assert "Daily quota" in failure(ask).message
    at("2030-02-03 00:00")
    ask()
    at("2030-02-28 12:00")
    assert "Monthly quota" in failure(ask).message
    at("2030-03-01 00:00")
    ask()


def test_a_cost_limit_is_exact_and_says_what_had_no_price(ask, model, limit):
    ask()
    price(model, 20_000, 20_000)
    limit(cost_limit=Decimal("0.8"))
    for _call in range(8):
        ask()
    assert "(cost 0.8 of 0.8; calls without a price: 1)" in failure(ask).message


def test_a_quota_warns_once_a_period(ask, limit, hear, at, caplog):
    limit(period="DAY", token_limit=20, warn_ratio=Decimal("0.5"))
    limit(token_limit=30, warn_ratio=None)
    counts = []
    for day in [1, 1, 1, 2, 2, 2]:
        at(f"2030-01-0{day}")
        ask()
        counts.append(len(hear))
    assert counts == [0, 1, 1, 1, 2, 2]
    assert hear[0] == "Daily quota of the tenant is running out (10 of 20 tokens)."
    assert caplog.text.count(hear[0]) == 2


def test_a_warning_reaches_the_administrators_and_the_user_it_is_about(
    ask, limit, api, browser, owner, teammate, outsider
):
    def told(user):
        return [each["kind"] for each in api(user).get("/agent/notice/page").ok()["list"]]

    limit(token_limit=10, warn_ratio=Decimal("0.5"))
    ask(user=teammate)
    assert (told(owner), told(teammate)) == (["QUOTA_WARNED"], [])
    assert "Monthly quota of the tenant is running out (5 of 10 tokens)." in browser.get("/inbox/").text

    limit(dimension="USER", target=teammate.pk, token_limit=12)
    ask(user=teammate)
    assert (told(teammate), told(outsider)) == (["QUOTA_WARNED"], [])


def test_calls_at_the_same_time_are_all_counted_and_warn_once(ask, model, limit, hear):
    price(model, 1, 1)
    quota = limit(token_limit=1000, warn_ratio=Decimal("0.01"))

    def call(_number):
        try:
            ask()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(16)))
    assert (use_of(quota).tokens, use_of(quota).cost, len(hear)) == (80, Decimal("0.00008"), 1)


@on_mysql
def test_a_new_tenants_calls_lock_their_tallies_in_one_order(ask, model, owner, outsider):
    today, rows = clock.now().date(), Tally.rows.of(owner.tenant_id)
    targets = {"USER": str(owner.pk), "TENANT": "", "WORKFLOW": "triage", "AGENT": "desk"}
    ids = [
        rows.create(tenant=owner.tenant, dimension=key, target=targets[key], day=today).pk for key in targets
    ]
    rows.bulk_create(Tally(tenant=outsider.tenant, dimension="USER", target=n, day=today) for n in range(500))
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE TABLE {Tally._meta.db_table}")

    # Another call, between its first tally and its second.
    with ExitStack() as calling, transaction.atomic():
        rows.select_for_update().get(pk=ids[0])
        calling.enter_context(meanwhile(lambda: ask(purpose=Purpose("workflow", "triage", None, "desk"))))
        await_blocked(Tally)
        rows.select_for_update().get(pk=ids[1])

    assert list(rows.values_list("tokens", flat=True)) == [5] * 4


def test_a_call_never_reads_the_log(ask, limit):
    limit(token_limit=100)
    with CaptureQueriesContext(connection) as queries:
        ask()
    verbs = {query["sql"].split()[0] for query in queries if "agent_usage_log" in query["sql"]}
    assert verbs == {"INSERT", "UPDATE"}


def test_the_admin_takes_a_name_as_typed_and_shows_the_use_so_far(browser, ask, owner, hear, outsider):
    page = save(browser, dimension="USER", target=" OWNER ", token_limit=6)
    assert "Daily quota of user owner" in page
    ask()
    quota = Quota.rows.of(owner.tenant_id).get()
    assert 'value="owner"' in browser.get(f"{PAGES}{quota.pk}/change/").text
    assert "5 of 12 tokens" in save(browser, quota, dimension="USER", target="owner", token_limit=12)
    ask()
    assert ("Running out" in browser.get(PAGES).text, len(hear)) == (True, 2)
    browser.force_login(outsider)
    assert browser.get(f"{PAGES}{quota.pk}/change/").status_code == 404


def test_a_quotas_hints_name_only_what_its_editor_may_know(browser, ask, tenant):
    ask()
    permissions = ["agent:quota:query", "agent:quota:create"]
    browser.force_login(
        User.objects.create_user("clerk", tenant=tenant, is_staff=True, permissions=permissions)
    )
    for dimension, target, said in ("USER", "ownr", "no member ownr"), ("WORKFLOW", "triag", "made by triag"):
        page = save(browser, dimension=dimension, target=target)
        assert said in page and "Did you mean" not in page


def test_a_mistaken_or_doubtful_quota_says_why(browser, ask, outsider):
    ask()
    for fields, cause in [
        ({"token_limit": ""}, "Give a token limit, a cost limit or both"),
        ({"target": "acme"}, "Leave this empty"),
        ({"dimension": "AGENT"}, "Say whose quota"),
        ({"dimension": "USER", "target": "outsider"}, "There is no member outsider"),
        ({"warn_ratio": 80}, "digit"),
        ({"dimension": "WORKFLOW", "target": "Triag"}, "Did you mean triage?"),
        ({"dimension": "WORKFLOW", "target": "triag"}, "already exists"),
        ({"cost_limit": 5}, "count calls to scripted"),
    ]:
        assert cause in save(browser, **fields), fields


def test_a_quota_that_is_off_says_so_in_the_readers_language(client, owner):
    Quota(tenant=owner.tenant, token_limit=1, enabled=False).save()
    client.force_login(owner)
    assert "已关闭" in client.get("/admin/llm/quota/", headers={"Accept-Language": "zh-hans"}).text
