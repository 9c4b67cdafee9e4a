import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from django.core.mail import EmailMessage
from django.core.management import CommandError, call_command
from django.db import connection

from agent_platform.tenancy.models import User
from tests.support.dsl import boom, each, gate, pause, post, workflow
from tests.support.runs import Runs, at_once
from tests.support.servers import Reset
from tools.approvals import instances
from workflows.inbox import outbox
from workflows.inbox.models import Letter
from workflows.inbox.outbox import send_due

ASK = workflow(gate("ask", message="Pay?", assignees=["teammate"]))


@pytest.fixture(autouse=True)
def _addresses(owner, teammate, settings):
    settings.AGENT_PUBLIC_URL = "https://agents.example.com"
    for user in owner, teammate:
        user.email = f"{user.username}@example.com"
        user.save()


def sent(mailbox):
    send_due()
    return [
        (*mail.recipients, mail["Subject"].removeprefix("[Agent Platform] ")) for mail in mailbox.messages
    ]


def links(mail):
    return re.findall(r"^https://agents\.example\.com(\S+)", mail.get_content(), re.MULTILINE)


def letters():
    return Letter.rows.across_tenants().count()


def test_a_deadline_is_mailed_and_shown_in_the_readers_zone(runs, mailbox, visit, teammate):
    teammate.time_zone = "Asia/Kolkata"
    teammate.save()
    run = runs.run(workflow(gate("ask", assignees=["teammate"], timeout=3600)))
    send_due()

    due = datetime.fromisoformat(run.wait_at()["dueAt"]).astimezone(ZoneInfo("Asia/Kolkata"))
    for text in mailbox.messages[0].get_content(), visit(teammate).get("/inbox/").text:
        assert f"{due:%Y-%m-%d %H:%M} UTC+5:30" in text


def test_a_rejection_is_mailed_to_the_requester_with_its_reason(runs, mailbox, api, teammate):
    runs.run(ASK).reject(client=api(teammate), comment="Too dear")
    assert sent(mailbox) == [("owner@example.com", "Rejected")]
    assert "> Too dear" in mailbox.messages[0].get_content()


def test_a_worker_mails_the_assignee_a_link_that_decides_nothing(runs, mailbox, worker, visit, teammate):
    run = runs.start(ASK)
    [mail] = mailbox.wait_for()
    [link] = links(mail)
    assert (mail.recipients, "> Pay?" in mail.get_content()) == (["teammate@example.com"], True)

    browser = visit(teammate)
    for open_link in browser.get, browser.head:
        assert open_link(link, {"decision": "approve"}).status_code == 200
    assert link == f"/inbox/wait/{run.wait_at()['id']}/"
    assert f"The run: https://agents.example.com/runs/{run.id}" in mail.get_content()


def test_doubts_approvals_and_notices_are_mailed_and_a_repeat_is_not(
    runs, unattended, mailbox, partner, purchase, owner, visit
):
    partner.on("POST", "/pay", Reset())
    runs.run(workflow(post("pay", partner.url + "/pay"), id="pay"))
    runs.run(workflow(pause("nap", "PT1H"), id="nap"))
    send_due()
    instances.start(owner.identity(), purchase, {})
    runs.publish(workflow(boom("bad")))
    for _ in range(3):
        send_due()
        unattended()

    subjects = ["A step is in doubt", "An approval waits for you", "Run failed"]
    assert sent(mailbox) == [("owner@example.com", subject) for subject in subjects]
    assert [visit(owner).get(*links(mail)).status_code for mail in mailbox.messages] == [200] * 3


def test_users_text_stays_quoted_in_the_body(runs, mailbox):
    text = "名\r\nBcc: other@example.com\r\n\r\nhttps://agents.example.com/elsewhere\n" + "x" * 5000
    runs.run({**workflow(gate("ask", message="{{text}}"), inputs="text"), "name": "Pay\nCc: x"}, text=text)

    assert sent(mailbox) == [("owner@example.com", "A confirmation waits for you")]
    [mail] = mailbox.messages
    assert (mail["Bcc"], mail["Cc"], len(links(mail))) == (None, None, 1)
    assert "> 名" in mail.get_content()


def test_nothing_is_sent_of_what_has_closed_or_to_someone_who_has_left(runs, mailbox, teammate):
    runs.run(workflow(gate("ask"), id="own")).approve()
    runs.run("own").cancel()
    runs.run(ASK)
    teammate.is_active = False
    teammate.save()

    assert (letters(), sent(mailbox), letters()) == (4, [("owner@example.com", "Nobody can answer")], 0)


def test_many_gates_share_a_mail_and_a_persons_mails_are_paced(runs, mailbox, later):
    runs.run(workflow(each("loop", [gate("ask")], times=30, concurrency=30), id="loop"))
    assert sent(mailbox) == [("owner@example.com", "30 things wait in your inbox")]
    assert "And 20 more" in mailbox.messages[0].get_content()

    runs.publish(workflow(gate("ask")))
    for _ in range(outbox.BURST + 2):
        runs.run("job")
        send_due()
    assert len(mailbox.messages) == outbox.BURST

    later(minutes=5)
    assert sent(mailbox)[outbox.BURST :] == [("owner@example.com", "3 things wait in your inbox")]


def test_two_workers_send_one_mail_and_hold_no_transaction_meanwhile(runs, mailbox, monkeypatch):
    real, in_transaction = EmailMessage.send, []
    monkeypatch.setattr(
        EmailMessage, "send", lambda mail: (in_transaction.append(connection.in_atomic_block), real(mail))
    )
    mailbox.pause = 0.2
    runs.run(ASK)
    at_once(send_due, send_due, send_due)

    assert (len(mailbox.messages), in_transaction) == (1, [False])


def test_a_failing_mail_server_harms_no_run_and_is_tried_again_later(runs, mailbox, later, caplog):
    mailbox.reply = "451 Try later"
    run = runs.run(ASK)
    send_due()
    mailbox.reply = "250 OK"
    assert (run.status, sent(mailbox)) == ("INTERRUPTED", [])
    assert "Mail to teammate failed" in caplog.text

    later(seconds=31)
    assert (len(sent(mailbox)), letters()) == (1, 0)


def test_a_refused_address_is_given_up_in_the_end_and_holds_up_nobody_else(runs, mailbox, later, caplog):
    mailbox.refusals["teammate@example.com"] = "550 No such user"
    runs.run(workflow(gate("ask", assignees=["teammate", "owner"])))
    assert [to for to, _subject in sent(mailbox)] == ["owner@example.com"]

    for _ in range(outbox.ATTEMPTS + 2):
        later(hours=1, and_work=False)
        send_due()
    assert (caplog.text.count("Mail to teammate failed"), letters()) == (outbox.ATTEMPTS, 0)
    assert "given up" in caplog.records[-1].message


def test_a_silent_mail_server_times_out(runs, mailbox, monkeypatch, caplog):
    monkeypatch.setattr("workflows.inbox.mail_content.TIMEOUT_SECONDS", 0.1)
    mailbox.pause = 60
    runs.run(ASK)
    send_due()

    assert ("timed out" in caplog.text, letters()) == (True, 1)


def test_with_mail_switched_off_no_letter_is_written_and_old_ones_go(runs, mailbox, settings, later):
    runs.run(ASK)
    settings.EMAIL_URL = ""
    runs.run("job")
    outbox.clear_old()
    assert (sent(mailbox), letters()) == ([], 1)

    later(days=8)
    outbox.clear_old()
    assert letters() == 0


def test_create_user_takes_an_address_and_refuses_a_bad_one_whole(tenant):
    with pytest.raises(CommandError, match="--email: Enter a valid email address"):
        call_command("create_user", "buyer", email="buyer.example.com")
    call_command("create_user", "buyer", email=" buyer@example.com ")

    assert User.rows.of(tenant.pk).get(username="buyer").email == "buyer@example.com"


def test_a_members_domain_and_the_servers_password_need_not_be_ascii(runs, mailbox, settings, teammate):
    settings.EMAIL_HOST_USER = "platform"
    settings.EMAIL_HOST_PASSWORD = mailbox.password = "pässwörd"
    teammate.email = "teammate@straße.example"
    teammate.save()
    runs.run(ASK)
    assert sent(mailbox) == [("teammate@xn--strae-oqa.example", "A confirmation waits for you")]


def test_tenants_take_turns_at_the_mail_server(runs, mailbox, api, outsider):
    outsider.email = "outsider@example.com"
    outsider.save()
    runs.run(workflow(gate("ask", assignees=["owner", "teammate"])))
    Runs(api(outsider)).run(workflow(gate("ask", assignees=["outsider"])))

    recipients = [address for address, _subject in sent(mailbox)]

    assert (len(recipients), "outsider@example.com" in recipients[:2]) == (3, True)
