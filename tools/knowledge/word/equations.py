"""Write a Word equation on one line, as in `(a+b)/2`."""

import re
from typing import Any

from docx.oxml.ns import nsmap, qn

from tools.knowledge.superscripts import lowered, raised


def linear(element: Any) -> str:
    def parts(name: str) -> list[str]:
        return [linear(each) for each in element.iterfind(f"m:{name}", nsmap)]

    def part(name: str) -> str:
        return "".join(parts(name))

    def setting(name: str, default: str) -> str:
        found = element.find(f"*/m:{name}", nsmap)
        return default if found is None else found.get(qn("m:val"), default)

    scripts = lowered(part("sub")) + raised(part("sup"))
    match str(element.tag).rpartition("}")[2]:
        case "t":
            return element.text or ""
        case "f":
            bar = "¦" if setting("type", "bar") == "noBar" else "/"
            return _grouped(part("num")) + bar + _grouped(part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return part("e") + scripts
        case "sPre":
            return scripts + part("e")
        case "rad":
            return f"{raised(part('deg'))}√({part('e')})"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(parts("e")) + setting("endChr", ")")
        case "nary":
            return f"{setting('chr', '∫')}{scripts} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "limLow":
            return part("e") + lowered(part("lim"))
        case "limUpp":
            return part("e") + raised(part("lim"))
        case "acc":
            return part("e") + setting("chr", "\N{COMBINING CIRCUMFLEX ACCENT}")
        case "bar":
            return part("e") + "\N{COMBINING OVERLINE}"
        case "m":
            return f"[{'; '.join(parts('mr'))}]"
        case "mr":
            return ", ".join(parts("e"))
        case "eqArr" | "oMathPara":
            return "; ".join(parts("e") + parts("oMath"))
    # A fraction is set apart, or one and a half would read as eleven halves.
    pieces = [(each.tag == qn("m:f"), text) for each in element if (text := linear(each))]
    return "".join(f" ({text})" if is_fraction and len(pieces) > 1 else text for is_fraction, text in pieces)


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*", text) else f"({text})"
