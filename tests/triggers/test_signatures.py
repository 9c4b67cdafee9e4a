import hmac
from datetime import UTC, datetime, timedelta

from standardwebhooks import Webhook
from stripe import WebhookSignature

from tests.triggers.support import SECRET, deliver, hook, run_of, started

BODY = '{"id": "evt_1",  "名": "张三"}'
WHSEC, OTHER_WHSEC = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_c29tZSBvdGhlciBzZWNyZXQ="
GITHUB = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"


def status(headers, body=BODY):
    return deliver(body.encode(), headers, media_type="text/plain").status


def ago(seconds):
    return datetime.now(UTC) - timedelta(seconds=seconds)


def test_githubs_published_value_is_accepted_and_refused_when_altered(runs):
    runs.publish(hook(authType="GitHub"))

    assert status({"X-Hub-Signature-256": GITHUB}, "Hello, World?") == 401
    assert status({"X-Hub-Signature-256": GITHUB}, "Hello, World!\n") == 401
    for wrong in GITHUB[:-1] + "8", GITHUB[:-2], "sha256=", "sha256=é", "":
        assert status({"X-Hub-Signature-256": wrong}, "Hello, World!") == 401
    assert status({"X-Webhook-Token": SECRET, "X-Webhook-Signature": GITHUB}, "Hello, World!") == 401
    assert started() == []

    reply = deliver(b"Hello, World!", {"X-Hub-Signature-256": GITHUB}, media_type="text/plain")
    assert run_of(runs, reply).state == {"input": {"raw": "Hello, World!"}}


def test_an_hmac_may_have_a_prefix_either_case_and_company(runs):
    runs.publish(hook(authType="hmac"))
    right = hmac.digest(SECRET.encode(), BODY.encode(), "sha256").hex()

    for header in right, f"sha256={right}", right.upper(), f"sha256={'0' * 64}, sha256={right}":
        assert status({"X-Webhook-Signature": header}) == 202
    assert status({"X-Webhook-Signature": right}, BODY.replace("  ", " ")) == 401
    assert status({}) == 401


def test_a_token_must_be_the_whole_secret(runs):
    runs.publish(hook(secret=" pässword "))

    assert status({"X-Webhook-Token": "pässword".encode().decode("latin-1")}) == 202
    assert [status({"X-Webhook-Token": wrong}) for wrong in ("p", "password", "")] == [401] * 3


def test_stripes_signatures_are_accepted_while_fresh_and_its_event_id_is_the_delivery(runs):
    runs.publish(hook(authType="stripe", secret=WHSEC))

    def signed(secret=WHSEC, age=0):
        return WebhookSignature.generate_signature_header(BODY, secret, int(ago(age).timestamp()))

    stale = signed(age=400)
    redated = signed().split(",")[0] + "," + stale.split(",")[1]
    for wrong in stale, redated, signed(age=-400), signed(OTHER_WHSEC), signed().replace("v1", "v0"), "t=,v1":
        assert status({"Stripe-Signature": wrong}) == 401
    assert status({"Stripe-Signature": signed()}, BODY.replace("1", "2")) == 401
    assert started() == []

    assert status({"Stripe-Signature": signed(age=200)}) == 202
    assert status({"Stripe-Signature": signed().replace(",", f",v1={'0' * 64},") + ",v0=00"}) == 202
    assert status({"Stripe-Signature": signed(), "Idempotency-Key": "new"}) == 202
    assert len(started()) == 1


def test_standard_signatures_are_accepted_while_fresh_and_cover_the_id(runs):
    runs.publish(hook(authType="standard", secret=WHSEC))

    def signed(*secrets, age=0):
        time = ago(age)
        return {
            "webhook-id": "msg_1",
            "webhook-timestamp": str(int(time.timestamp())),
            "webhook-signature": " ".join(Webhook(secret).sign("msg_1", time, BODY) for secret in secrets),
        }

    for wrong in (
        signed(WHSEC, age=400),
        signed(WHSEC, age=-400),
        signed(OTHER_WHSEC),
        signed(WHSEC) | {"webhook-id": "msg_2"},
        signed(WHSEC) | {"webhook-timestamp": str(int(ago(9).timestamp()))},
        signed(WHSEC) | {"webhook-timestamp": "9" * 5000},
    ):
        assert status(wrong) == 401
    assert status(signed(WHSEC), BODY + " ") == 401
    assert started() == []

    assert status(signed(WHSEC, age=200)) == 202
    assert status(signed(OTHER_WHSEC, WHSEC) | {"Idempotency-Key": "new"}) == 202
    assert len(started()) == 1
