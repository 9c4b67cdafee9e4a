import json
import re

from tests.support.docs import ROOT

SOURCE = ROOT / "frontend" / "src"
SENTENCE = re.compile(r"""\bt\(\s*(?:("(?:[^"\\]|\\.)*")|'([^']*)')""")


def untranslated(source):
    """The sentences without Chinese, or whose Chinese has other blanks; and the Chinese that nothing uses."""
    found = (match for path in source.rglob("*.ts*") for match in SENTENCE.finditer(path.read_text()))
    used = {json.loads(match[1]) if match[1] else match[2] for match in found}
    chinese = {
        key: text for path in source.rglob("zh.json") for key, text in json.loads(path.read_text()).items()
    }
    return (used ^ chinese.keys()) | {key for key, text in chinese.items() if blanks(key) != blanks(text)}


def blanks(text):
    return set(re.findall(r"\{\w+\}", text))


def test_every_sentence_of_the_front_end_has_its_chinese():
    assert untranslated(SOURCE) == set()


def test_a_missing_or_unfit_translation_would_be_noticed(tmp_path):
    (tmp_path / "Page.tsx").write_text('t("Save"); t("Open"); t(\n"Row {id}", { id })')
    (tmp_path / "zh.json").write_text('{"Open": "打开", "Row {id}": "行", "Gone": "无"}')
    assert untranslated(tmp_path) == {"Save", "Row {id}", "Gone"}
