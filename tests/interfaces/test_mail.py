from time import monotonic

import pytest

from agent_platform.errors import PlatformError
from tests.support.dsl import gate, tool, workflow
from tools.changes import Rehearsal, Unknown
from tools.gateway import Gateway, checked_args, resolve

MAIL = {"to": "buyer@example.com", "subject": "Order 7", "body": "It has shipped."}


def test_a_mail_arrives_as_it_was_written(use, mailbox):
    to = [' "Buyer, North" <buyer@example.com>; 采购 <clerk@bücher.example>, ', "buyer@example.com"]
    body = "张三\n.\nBcc: other@example.com\n" + "x" * 3000

    result = use("send_email", to=to, subject=" 订单 7\n", body=body)

    [message] = mailbox.messages
    assert message.recipients == ["buyer@example.com", "clerk@xn--bcher-kva.example"]
    assert (message["Subject"], message["Bcc"]) == ("订单 7", None)
    assert message.get_content().splitlines() == body.splitlines()
    assert result == {
        "messageId": message["Message-ID"],
        "recipients": ["buyer@example.com", "clerk@bücher.example"],
    }


def test_bad_input_is_explained_and_nothing_is_sent(refusal, mailbox):
    for args, cause in [
        ({"subject": "Hi\r\nBcc: other@example.com"}, "subject: Must be one line"),
        ({"subject": "Hi\u2028Bcc: other@example.com"}, "subject: Must be one line"),
        ({"to": "a@example.com\nBcc: other@example.com"}, "to: Must be one line"),
        ({"to": ["a@example.com", "buyer"]}, "to[1]: 'buyer' is not a mail address"),
        ({"to": "a@example.com b@example.com"}, "not a mail address"),
        ({"to": "a@"}, "not a mail address"),
        ({"to": ""}, "not a mail address"),
        ({"to": []}, "to: Must not be empty"),
        ({"to": ",".join(f"a{n}@example.com" for n in range(101))}, "the limit is 100"),
        ({"body": "\ud800"}, "surrogate"),
    ]:
        assert cause in refusal("send_email", **MAIL | args).message
    assert mailbox.connections == []


def test_each_failure_says_whether_the_mail_may_have_gone(refusal, mailbox, settings, closed_url):
    def failure(**args):
        error = refusal("send_email", **MAIL | args)
        return error.code, error.retryable, error.in_doubt

    mailbox.refusals = {"gone@example.com": "550 No such user", "full@example.com": "452 Later"}
    partly = refusal("send_email", **MAIL | {"to": "buyer@example.com, gone@example.com"})
    assert "sent to nobody, as the server refused gone@example.com (550 No such user)" in partly.message
    assert not partly.retryable
    assert failure(to="full@example.com") == ("MAIL_REFUSED", True, False)
    mailbox.reply = "554 Spam"
    assert failure() == ("MAIL_REFUSED", False, False)
    settings.EMAIL_PORT = int(closed_url.rpartition(":")[2])
    assert failure() == ("MAIL_UNREACHABLE", True, False)
    settings.EMAIL_URL = ""
    assert failure() == ("MAIL_NOT_CONFIGURED", False, False)
    assert mailbox.messages == []


def test_a_lost_reply_asks_a_person_and_the_mail_is_not_repeated(runs, mailbox):
    mailbox.reply = None
    run = runs.run(workflow(tool("mail", "send_email", MAIL, retry={"maxAttempts": 3})))
    assert (run.wait_at("mail")["kind"], len(mailbox.messages)) == ("in_doubt", 1)


def test_a_silent_server_is_left_at_the_deadline(owner, mailbox):
    mailbox.pause = 3600
    gateway = Gateway(owner.pk, owner.tenant_id)
    with pytest.raises(PlatformError, match="timed out") as caught:
        gateway.call("send_email", MAIL, idempotency_key="k", deadline=monotonic() + 1)
    assert caught.value.in_doubt or not mailbox.messages


def test_a_mail_describes_itself_before_its_values_are_known(owner):
    send, late = resolve(owner.tenant_id, "send_email"), Unknown("{{who}}")
    args = checked_args(send, {"to": ["Buyer <buyer@example.com>", late], "subject": "Hi", "body": late})
    change = send.describe(Rehearsal(owner.identity()), args)
    assert str(change.summary) == "Send mail to buyer@example.com, {{who}}"
    assert change.detail_json == {"to": ["buyer@example.com", late], "subject": "Hi", "body": late}


@pytest.mark.parametrize("unoffered", [[], ["PLAIN"]])
def test_a_password_need_not_be_ascii(use, refusal, mailbox, settings, unoffered):
    settings.EMAIL_HOST_USER, settings.EMAIL_HOST_PASSWORD = "jürgen", "pässwörd密"
    mailbox.unoffered, mailbox.password = unoffered, "other"
    assert refusal("send_email", **MAIL).code == "MAIL_REFUSED"
    mailbox.password = "pässwörd密"
    use("send_email", **MAIL)
    assert len(mailbox.messages) == 1


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("EMAIL_HOST", "mail..example", "EMAIL_URL"),
        ("DEFAULT_FROM_EMAIL", "", "DEFAULT_FROM_EMAIL"),
        ("DEFAULT_FROM_EMAIL", "jürgen@example.com", "DEFAULT_FROM_EMAIL"),
    ],
)
def test_a_bad_setting_is_a_plain_failure(refusal, mailbox, settings, name, value, cause):
    setattr(settings, name, value)
    error = refusal("send_email", **MAIL)
    assert (cause in error.message, error.in_doubt, mailbox.messages) == (True, False, [])


def test_a_connection_that_is_lost_before_the_message_opens_no_doubt(refusal, mailbox):
    mailbox.hangs_up_at_data = True
    error = refusal("send_email", **MAIL)
    assert (error.code, error.retryable, error.in_doubt) == ("MAIL_UNREACHABLE", True, False)


def test_a_mail_goes_to_the_domain_that_its_gate_showed(runs, mailbox, settings):
    settings.DEFAULT_FROM_EMAIL = "Büro <office@straße.example>"
    to = "Käufer <a@Straße.example>, b@\uff53hop.example, c@σοφός.example"
    run = runs.run(workflow(gate("ask"), tool("mail", "send_email", MAIL | {"to": to})))
    shown = run.wait_at()["manifest"]["changes"][0]["detail"]["to"]
    run.approve()

    [message] = mailbox.messages
    assert shown == ["a@straße.example", "b@shop.example", "c@σοφός.example"]
    assert message.recipients == ["a@xn--strae-oqa.example", "b@shop.example", "c@xn--0xagbn4a.example"]
    assert [each.addr_spec for each in message["To"].addresses] == message.recipients
    assert message.sender == message["From"].addresses[0].addr_spec == "office@xn--strae-oqa.example"


def test_a_domain_that_has_no_one_spelling_is_refused(refusal, mailbox):
    assert "not a mail address" in refusal("send_email", **MAIL | {"to": "a@pay\u200dpal.example"}).message
