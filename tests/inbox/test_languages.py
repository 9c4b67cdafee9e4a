import polib

from scripts import translations
from tests.support.dsl import gate, script, workflow
from workflows.inbox.outbox import send_due


def test_mail_is_in_the_servers_language_and_a_page_in_its_readers(
    settings, runs, mailbox, visit, teammate, tmp_path
):
    # Compiled here, so that it doesn't matter when the checkout was last installed.
    for catalog in translations.CATALOGS:
        folder = tmp_path.joinpath(*catalog.parent.parts[-2:])
        folder.mkdir(parents=True)
        polib.pofile(catalog).save_as_mofile(folder / "django.mo")
    settings.LOCALE_PATHS = [tmp_path]
    settings.LANGUAGE_CODE = "zh-hans"
    teammate.email = "teammate@example.com"
    teammate.save()
    runs.run(workflow(gate("ask", assignees=["teammate"])))
    send_due()

    assert mailbox.messages[0]["Subject"].strip() == "[Agent Platform] 有一项确认待你处理"
    for language, headline in ("en", "Changes nothing"), ("zh-CN", "不做任何变更"):
        assert headline in visit(teammate).get("/inbox/", headers={"Accept-Language": language}).text


def test_an_authors_words_are_not_taken_for_the_platforms(runs, unattended, visit, owner):
    words = "There is no such customer."
    failing = workflow(script("look", "return 1", then="FAIL"), id="failing")
    failing["edges"][-1]["message"] = words
    for dsl in failing, workflow(script("look", f"throw '{words}'"), id="throwing"):
        runs.publish(dsl)
        unattended(dsl["id"])

    for path in "/inbox/", "/agent/notice/page":
        page = visit(owner).get(path, headers={"Accept-Language": "zh-CN"}).text
        assert (page.count(words), "脚本" in page) == (2, True), path
