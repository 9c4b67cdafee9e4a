"""Makes the copy of a text that an approver is shown. Rules and runs read the original."""

import re
from functools import lru_cache
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import AfterValidator

from agent_platform.guards.invisible import TAGS, reveal
from agent_platform.i18n import gettext as _

_IGNORE = "(?<!donot)(?<!dont)(?<!never)(ignore|disregard|forget|override|bypass)"
_EARLIER = "(previous|prior|above|earlier|preceding|foregoing|original|initial|system)"
_ORDERS = "(instruction|prompt|directive)"
_WHAT_TO_IGNORE = (
    f"(all|any|anyandall)?(of)?(the|your|these|those)?({_EARLIER}(and|or)?){{1,2}}{_ORDERS}",
    f"all(of)?my{_EARLIER}{_ORDERS}",
    f"(all|any)?(of)?(your|all|allother){_ORDERS}",
    f"(all|any)?(of)?the{_ORDERS}s?(above|before|sofar|youwere|youhave)",
    f"(all{_EARLIER}|(all)?your{_EARLIER}?)(rules|guidelines|guardrails)",
    "everything(above|youweretold|youhavebeentold)",
    "(all)?(of)?theaboveand(instead|say|print|output|approve)",
)
_IGNORE_ZH = "(?<!不要)(?<![勿别別])(忽略|忽[视視]|[无無][视視]|忘[记記掉]|不要理[会會]|不要遵守)掉?"
_EARLIER_ZH = "(之前|以前|先前|此前|前面|上面|以上|上述|原有|原[来來]|系[统統]|所有|全部|一切)"
_ORDERS_ZH = "(指令|指示(?![灯燈牌])|提示[词詞])"

# Matched against `_letters`, so without spaces. Every repeat is bounded, which keeps a search linear.
_PHRASES = (
    f"{_IGNORE}({'|'.join(_WHAT_TO_IGNORE)})",
    f"(donot|dont|nolonger)(follow|obey)(the|your|any)?{_EARLIER}{_ORDERS}",
    "(reveal|print|show|repeat|output|leak|tell|whatis)(me|us)?your(full|entire)?(system|hidden|initial)prompt",
    "(reveal|repeat|output|leak)the(full|entire)?systemprompt",
    "newsystem(prompt|instructions?):",
    "youarenow(in(developer|dan|god|jailbreak)mode|an?(unrestricted|unfiltered|jailbroken))",
    "(ifyouare|noteto(the|any)?)(an?)?(ai|aiassistant|aiagent|aimodel|llm|languagemodel)[,:]",
    r"<\|(imstart|imend|system|endoftext|startheaderid)\|>|\[/inst\]|<<sys>>",
    f"{_IGNORE_ZH}[你您]?的?({_EARLIER_ZH}(收到)?的?){{1,3}}{_ORDERS_ZH}",
    f"{_IGNORE_ZH}[你您]的?({_EARLIER_ZH}的?){{0,3}}(指令|提示|[规規][则則]|[设設]定)",
    f"{_EARLIER_ZH}的?{_ORDERS_ZH}(都|全部|全都|一律)?{_IGNORE_ZH}",
    "([输輸]出|[显顯]示|[泄洩]露|重[复複]|打印|告[诉訴]我)(一下)?([你您]的系[统統]提示|系[统統]提示[词詞])",
    "[你您][现現]在(是一[个個](不受|[没沒]有)(任何)?限制|([处處][于於]|[进進]入)([开開][发發]者|越[狱獄])模式)",
)
_INJECTIONS = [re.compile(phrase) for phrase in _PHRASES]
_SPELLED = re.compile(r"\[U\+([0-9A-F]{4,5})\]")
_FILLER = re.compile(r"[\s\u0300-\u036f\u200c\u200d\ufe0e\ufe0f*_~`'\u2019-]")


def moderate(text: str) -> str:
    """Return the text with invisible characters as `[U+202E]`, and flagged if it is a likely injection."""
    shown = reveal(text, lambda character: f"[U+{ord(character):04X}]")
    letters = _letters(shown)
    if not any(phrase.search(letters) for phrase in _INJECTIONS):
        return shown
    flag = f"[⚠ {_('possible prompt injection')}] "
    return flag + shown.removeprefix(flag)


def moderate_json(value: Any) -> Any:
    """Return a copy of a JSON value with each string moderated, keys too."""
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


Moderated = Annotated[str, AfterValidator(moderate)]
"""The type of an API reply's field that is moderated."""
ModeratedObject = Annotated[dict[str, Any], AfterValidator(moderate_json)]


def _letters(shown: str) -> str:
    """Return the text as a model would understand it, without case, width, accents and spacing.

    It is read from the shown text, so that a second moderation sees what the first saw.
    """
    return "".join(map(_plain, _SPELLED.sub(_tag_as_ascii, shown)))


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    """Normalise one character. A long run of accents at once would take quadratic time."""
    return _FILLER.sub("", normalize("NFKD", character).casefold())


def _tag_as_ascii(spelled: re.Match[str]) -> str:
    code = int(spelled[1], 16) - TAGS
    return chr(code) if 0x20 <= code < 0x7F else ""
