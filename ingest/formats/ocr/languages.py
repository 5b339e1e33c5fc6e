"""Translate the value of `--language` into the names of Tesseract's language files."""

import re
from collections.abc import Collection

from ingest.errors import SourceError

# Tesseract uses ISO 639-3 codes, except for these. The keys are ISO 639-3 codes and other common spellings.
_ALIASES = {
    **dict.fromkeys(("zho", "cmn", "simplified_chinese", "chinese_simplified"), "chi_sim"),
    **dict.fromkeys(("zh_tw", "zh_hk", "zh_hant", "traditional_chinese", "chinese_traditional"), "chi_tra"),
    **dict.fromkeys(("nob", "nno"), "nor"),
    "tgl": "fil",
    "kur": "kmr",
    "greek": "ell",
    "farsi": "fas",
    "malay": "msa",
    "nepali": "nep",
    "swahili": "swa",
}
_SCRIPT_VARIANT = re.compile(r"[a-z]{3}_(sim|tra|cyrl|latn|frak|old|vert)(_vert)?")


def parse_languages(value: str, installed_languages: Collection[str] = ()) -> list[str]:
    """Return the Tesseract names for `value`: codes, locales or English names, separated by `+` or commas."""
    spellings = filter(None, (part.strip() for part in re.split("[+,]", value)))
    names = (name if name in installed_languages else _parse_language(name) for name in spellings)
    return list(dict.fromkeys(names))


def _parse_language(spelling: str) -> str:
    key = re.sub(r"[-\s]+", "_", spelling.lower())
    if _SCRIPT_VARIANT.fullmatch(key):
        return key
    if key in _ALIASES:
        return _ALIASES[key]
    import iso639

    locale = re.fullmatch(r"([a-z]{2,3})_.+", key)
    try:
        code = iso639.Language.match(locale[1] if locale else spelling.lower(), strict_case=False).part3
    except iso639.LanguageNotFoundError:
        raise SourceError(
            f"--language {spelling!r} is not a known language. Use a code or an English name: deu, de or German"
        ) from None
    return _ALIASES.get(code, code)
