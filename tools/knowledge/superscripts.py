"""Write superscripts and subscripts as plain text, so that 10³ does not become 103."""

_PLAIN = "0123456789+-\N{MINUS SIGN}=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")


def raised(text: str) -> str:
    return text.translate(_RAISED) if set(text) <= set(_PLAIN) else f"^({text})"


def lowered(text: str) -> str:
    return text.translate(_LOWERED) if set(text) <= set(_PLAIN) else f"_({text})"
