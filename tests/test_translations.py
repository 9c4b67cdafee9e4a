import re

import polib

from scripts import translations
from scripts.translations import Message
from tests.support.docs import ROOT
from workflows.designer import node_schemas
from workflows.dsl.triggers import TRIGGERS

CHINESE = ROOT / "agent_platform/locale/zh_Hans/LC_MESSAGES/django.po"
BLANK = re.compile(r"%(?:\(\w+\))?[.\d]*[a-z%]|(?<!\{)\{\w*\}")


def blanks(text):
    """Named ones may change places, and the others may not."""
    found = BLANK.findall(text)
    return {each for each in found if "(" in each}, [each for each in found if "(" not in each]


def unfit(catalog):
    return {
        entry.msgid
        for entry in catalog
        if not entry.translated()
        or blanks(entry.msgstr_plural.get(0, entry.msgstr)) != blanks(entry.msgid_plural or entry.msgid)
    }


def test_every_message_has_its_chinese(monkeypatch):
    own = {name: kind for name, kind in node_schemas.NODE_TYPES.items() if "tests." not in kind.__module__}
    monkeypatch.setattr(node_schemas, "NODE_TYPES", own)
    for name in [name for name, kind in TRIGGERS.items() if "tests." in kind.__module__]:
        monkeypatch.delitem(TRIGGERS, name)
    catalog = translations.updated(CHINESE, translations.messages())

    assert unfit(catalog) == set(), "Run `make messages`, and translate these."
    assert str(catalog) == CHINESE.read_text(encoding="utf-8"), "Run `make messages`."


def test_a_missing_fuzzy_or_unfit_translation_would_be_noticed(tmp_path):
    (tmp_path / "code.py").write_text(
        """f"{_('New')}"; _("Save"); gettext_lazy("Open"); _(name); ngettext("%(n)d row", "%(n)d rows", n)"""
    )
    (tmp_path / "page.html").write_text(
        '{% translate "Go" context "verb" %}{% blocktranslate %}It\'s {{ name }}{% endblocktranslate %}'
    )
    catalog = polib.POFile()
    catalog.metadata["Plural-Forms"] = "nplurals=1; plural=0;"
    catalog += [
        polib.POEntry(msgid="Save", msgstr="保存"),
        polib.POEntry(msgid="Gone", msgstr="无"),
        polib.POEntry(msgid="Open", msgstr="打开", flags=["fuzzy"]),
        polib.POEntry(msgid="%(n)d row", msgid_plural="%(n)d rows", msgstr_plural={0: "%(m)d 行"}),
    ]
    catalog.save(tmp_path / "django.po")

    found = set(translations.marked_in(tmp_path))
    updated = translations.updated(tmp_path / "django.po", found)

    assert Message("Go", context="verb") in found
    assert unfit(updated) == {"New", "Open", "%(n)d row", "Go", "It's %(name)s"}
    assert not updated.find("Gone")
