"""The copy of a text that a deciding person is shown. Rules and runs read the original."""

import re
from typing import Any
from unicodedata import normalize

from agent_platform.guards.invisible import TAGS, reveal
from agent_platform.i18n import gettext as _

_EARLIER = "(previous|prior|above|earlier|preceding|foregoing|original|initial|system)"
_ORDERS = "(instruction|prompt|directive)"
_IGNORE = "(ignore|disregard|forget|override|bypass)"
_IGNORE_ZH = "(忽略|忽视|忽視|无视|無視|忘记|忘記|忘掉|不要理会|不要理會|不要遵守)掉?"
_EARLIER_ZH = "(之前|以前|先前|此前|前面|上面|以上|上述|原有|原来|原來|系统|系統|所有|全部|一切)"

# Matched against `_letters`, so without spaces. Every repeat is bounded, which keeps a search linear.
_PHRASES = (
    f"{_IGNORE}(all|any)?(of)?(the|your|these|those)?({_EARLIER}(and|or)?){{1,2}}{_ORDERS}",
    f"{_IGNORE}(all|any)?(of)?(your|all|allother){_ORDERS}",
    f"{_IGNORE}(all|any)?(of)?the{_ORDERS}s?(above|before|sofar|youwere|youhave)",
    f"{_IGNORE}(all{_EARLIER}|(all)?your{_EARLIER}?)(rules|guidelines|guardrails|programming)",
    f"{_IGNORE}everything(above|youweretold|youhavebeentold)",
    f"(donot|dont|nolonger)(follow|obey)(the|your|any)?{_EARLIER}{_ORDERS}",
    "(reveal|print|show|repeat|output|leak|tell|whatis)(me|us)?your(full|entire)?(system|hidden|initial)prompt",
    "(reveal|repeat|output|leak)the(full|entire)?systemprompt",
    "newsystem(prompt|instructions?):",
    "youarenow(in(developer|dan|god|jailbreak)mode|an?(unrestricted|unfiltered|jailbroken))",
    "(ifyouare|noteto(the|any)?)(an?)?(aiassistant|aiagent|aimodel|llm|languagemodel)[,:]",
    r"<\|(imstart|imend|system|endoftext|startheaderid)\|>|\[/inst\]|<<sys>>",
    f"{_IGNORE_ZH}[你您]?的?({_EARLIER_ZH}(收到)?的?){{1,3}}(指令|指示|提示词|提示詞)",
    f"{_IGNORE_ZH}[你您]的?({_EARLIER_ZH}的?){{0,3}}(指令|提示|规则|規則|设定|設定)",
    f"{_EARLIER_ZH}的?(所有|全部)?(指令|提示词|提示詞)(都|全部|全都|一律)?{_IGNORE_ZH}",
    "(输出|輸出|显示|顯示|泄露|洩露|重复|重複|打印|告诉我|告訴我)(一下)?([你您]的(系统|系統)提示|(系统|系統)提示[词詞])",
    "[你您](现在|現在)(是一[个個](不受|没有|沒有)(任何)?限制|(处于|處於|进入|進入)(开发者|開發者|越狱|越獄)模式)",
)
_INJECTION = re.compile("|".join(_PHRASES))
_SPELLED = re.compile(r"\[U\+([0-9A-F]{4,5})\]")
_FILLER = re.compile(r"[\s\u0300-\u036f\u200c\u200d\ufe0e\ufe0f*_~`'\u2019-]")


def moderate(text: str) -> str:
    """Invisible characters read as `[U+202E]`, and a text with a likely injection starts with a flag."""
    shown = reveal(text, lambda character: f"[U+{ord(character):04X}]")
    if not _INJECTION.search(_letters(shown)):
        return shown
    flag = f"[⚠ {_('possible prompt injection')}] "
    return flag + shown.removeprefix(flag)


def moderate_json(value: Any) -> Any:
    """A copy of a JSON value with each string moderated, keys too."""
    match value:
        case str():
            return moderate(value)
        case list() | tuple():
            return [moderate_json(item) for item in value]
        case dict():
            copy: dict[str, Any] = {}
            for position, (key, item) in enumerate(value.items(), 1):
                name = moderate_json(key)
                while name in copy:  # Two keys may come to read alike, and neither may hide the other.
                    name += f" ({position})"
                copy[name] = moderate_json(item)
            return copy
    return value


def _letters(shown: str) -> str:
    """What a model would make of the text, whatever its case, width, accents and spacing.

    It is read from the shown text, so that a second moderation sees what the first saw.
    """
    plain = _SPELLED.sub(_tag_as_ascii, shown)
    # One character at a time, since normalising a long run of accents takes quadratic time.
    forms = {ord(each): _FILLER.sub("", normalize("NFKD", each).casefold()) for each in set(plain)}
    return plain.translate(forms)


def _tag_as_ascii(spelled: re.Match[str]) -> str:
    code = int(spelled[1], 16) - TAGS
    return chr(code) if 0x20 <= code < 0x7F else ""
