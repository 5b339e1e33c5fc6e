"""Map the common characters of the Symbol and Wingdings fonts to Unicode."""

from string import ascii_lowercase, ascii_uppercase

_CHARACTERS = {
    "symbol": {
        **{code: chr(code) for code in b" !#%&()+,./0123456789:;<=>?[]_{|}"},
        **dict(zip(ascii_uppercase.encode(), "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
        **dict(zip(ascii_lowercase.encode(), "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
        **dict(enumerate("′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA2)),
        **dict(enumerate("⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓", 0xC4)),
        0x22: "∀",
        0x24: "∃",
        0x2D: "−",
        0xE5: "∑",
        0xF2: "∫",
    },
    "wingdings": {
        **dict(enumerate("☺😐☹", 0x4A)),
        **dict(enumerate("←→↑↓", 0xDF)),
        **dict(enumerate("←→↑↓", 0xE7)),
        **dict(enumerate("✗✓☒☑", 0xFB)),
        0x6F: "☐",
        0x78: "☒",
        0xA7: "▪",
        0xA8: "☐",
    },
}


def decode_symbol(font: str, code: int) -> str:
    """Return the character at `code` in `font`, or U+FFFD if it is unknown. Word adds 0xF000 to most codes."""
    if font.lower() in _CHARACTERS or code >= 0xF000 or code < 0x20 or "dings" in font.lower():
        return _CHARACTERS.get(font.lower(), {}).get(code & 0xFF, "\ufffd")
    return chr(code)
