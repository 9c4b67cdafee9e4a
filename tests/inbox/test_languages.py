import polib

import translations
from tests.support.dsl import gate, workflow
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
