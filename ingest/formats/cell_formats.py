"""Format a spreadsheet value by its Excel number format (ECMA-376 part 1, 18.8.31).

A date whose display depends on the reader's locale is written in ISO 8601.
"""

import math
import operator
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ingest.formats.date_formats import format_date_codes

_ISO_DATE = "yyyy-mm-dd"
# The built-in formats that depend on the locale, by ID. Those from 27 are East Asian and Thai.
LOCALE_FORMATS = {
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 59), *range(71, 75), 81), _ISO_DATE),
    **dict.fromkeys((22, 77), f"{_ISO_DATE} hh:mm"),
    **dict.fromkeys((32, 34, 75), "hh:mm"),
    **dict.fromkeys((33, 35, 76), "hh:mm:ss"),
}
BUILTIN_FORMATS = LOCALE_FORMATS | {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00", 12: "# ?/?", 13: "# ??/??",
    15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "##0.0E+0",
}  # fmt: skip
ERROR_NAMES = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)(?:-(?P<locale>[^\]]*))?\]'
    r"|\[(?P<comparison>[<>=]+)\s*(?P<operand>-?\d*\.?\d+)\]|(?P<general>General)|(?P<exponent>E[+-])"
    r"|(?P<date>\[(?:h+|m+|s+)\]|y+|m+|d+|h+|s+|AM/PM|A/P|(?<=s)\.0+|(?<=s\])\.0+)"
    r"|(?P<padding>_.)|\[[^\]]*\]|\*."  # colours and fill characters produce no text
    r"|(?P<symbol>.)",
    re.I | re.S,
)
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_ENGLISH_LOCALE = re.compile(r"(?:[0-9a-f]?[048c]09|en\b.*)?", re.I)
_SYSTEM_LOCALES = ("f800", "f400", "x-sysdate", "x-systime")
_FRACTION = re.compile(r"(?:(?P<whole>[#0?][#0?,]*)[^#0?/]+)?[#0?]+ */ *(?P<denominator>[1-9]\d*|[#0?]+)")
_DECIMAL_CONTEXT = Context(prec=700, rounding=ROUND_HALF_UP)  # enough digits for any float
_LITERAL = "\0"  # stands for literal text in `_Section.pattern`
_PLACEHOLDERS = "#0?"


class _Section(NamedTuple):
    """One of the up to four parts of a number format, which are separated by semicolons."""

    pattern: (
        str  # one character for each token: its symbol, `G` for General, `D` for a date code, or _LITERAL
    )
    texts: tuple[str, ...]  # the text of each token
    condition: tuple[str, float] | None = None


def format_cell(
    value: str | float | None, number_format: str = "General", *, uses_1904_epoch: bool = False
) -> str:
    """Return the text that Excel displays for `value`, without padding."""
    if value is None:
        return ""
    if number_format in ("General", "@", ""):
        return value if isinstance(value, str) else _format_general(value)
    sections = _parse_format(number_format)
    if isinstance(value, str):
        if len(sections) < 4 and "@" not in sections[-1].pattern:
            return value
        return _replace_symbol(sections[-1], "@", value)
    section, has_sign = _select_section(sections, value)
    try:
        text = _format_number(abs(value), section, uses_1904_epoch)
    except ArithmeticError, ValueError:  # not a valid date, or not finite
        return _format_general(value)
    return f"-{text}" if has_sign and re.search("[1-9]", text) else text


def _format_general(value: float) -> str:
    return f"{value:.15g}".upper()


@lru_cache(maxsize=1024)
def _parse_format(number_format: str) -> tuple[_Section, ...]:
    section_tokens: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(number_format):
        if token["symbol"] == ";":
            section_tokens.append([])
        else:
            section_tokens[-1].append(token)
    return tuple(map(_parse_section, section_tokens))


def _parse_section(tokens: Sequence[re.Match[str]]) -> _Section:
    if date_format := _choose_iso_format(tokens):
        return _parse_format(date_format)[0]
    pattern = ""
    texts = []
    condition = None
    for token in tokens:
        if token["comparison"] in _COMPARISONS:
            condition = (token["comparison"], float(token["operand"]))
        elif token["symbol"] and token["symbol"] in "0123456789#?.,%/@ ":
            pattern += token["symbol"]
            texts.append(token[0])
        elif token.lastgroup in ("general", "exponent", "date"):
            pattern += token.lastgroup[0].upper()
            texts.append(token[0])
        else:
            pattern += _LITERAL
            literal = token["quoted"] or token["escaped"] or token["currency"] or token["symbol"] or ""
            texts.append(" " if token["padding"] else literal)
    return _Section(pattern, tuple(texts), condition)


def _choose_iso_format(tokens: Sequence[re.Match[str]]) -> str:
    """Return a substitute for a date format that needs a locale's names, calendar or settings, or else ""."""
    codes = [token["date"].lower() for token in tokens if token["date"]]
    if not codes:
        return ""
    locale = next((token["locale"].lower() for token in tokens if token["locale"]), "")
    has_names = any(code.startswith(("mmm", "ddd")) for code in codes)
    has_era = any(token["symbol"] in ("e", "g", "b", "a") for token in tokens)
    if not (has_era or locale in _SYSTEM_LOCALES or (has_names and not _ENGLISH_LOCALE.fullmatch(locale))):
        return ""
    units = {code[0] for code in codes}
    time_format = "hh:mm:ss" if "s" in units else "hh:mm"
    if "h" in units:
        return f"{_ISO_DATE} {time_format}" if units & {"y", "d"} else time_format
    return _ISO_DATE if "d" in units else "yyyy-mm"


def _select_section(sections: Sequence[_Section], value: float) -> tuple[_Section, bool]:
    """Return the section for `value`, and whether a minus sign must be prepended."""
    sections = [section for section in sections[:3] if "@" not in section.pattern] or _parse_format("General")
    default_conditions = [(">" if len(sections) > 2 else ">=", 0.0), ("<", 0.0)]
    for index, section in enumerate(sections):
        if section.condition is None and index == len(sections) - 1:
            is_negative_section = index == 1 and sections[0].condition is None
            return section, value < 0 and not is_negative_section
        comparison, operand = section.condition or default_conditions[index]
        if _COMPARISONS[comparison](value, operand):
            is_negative_section = comparison in ("<", "<=") and operand <= 0
            return section, value < 0 and not is_negative_section
    return _parse_format("General")[0], value < 0


def _replace_symbol(section: _Section, symbol: str, replacement: str) -> str:
    tokens = zip(section.pattern, section.texts, strict=True)
    return "".join(replacement if kind == symbol else text for kind, text in tokens).strip()


def _format_number(value: float, section: _Section, uses_1904_epoch: bool) -> str:
    """Format the non-negative `value`."""
    pattern, texts = section.pattern, list(section.texts)
    if "G" in pattern:
        return _replace_symbol(section, "G", _format_general(value))
    if "D" in pattern:
        indexes = [index for index, kind in enumerate(pattern) if kind == "D"]
        codes = [texts[index].lower() for index in indexes]
        for index, text in zip(
            indexes, format_date_codes(value, codes, uses_1904_epoch=uses_1904_epoch), strict=True
        ):
            texts[index] = text
    elif "/" in pattern and (fraction := _FRACTION.search(pattern)):
        texts[fraction.start() : fraction.end()] = [_format_fraction(value, fraction)]
    elif any(placeholder in pattern for placeholder in _PLACEHOLDERS):
        _fill_decimal(value, pattern, texts)
    return "".join(texts).strip()


def _format_fraction(value: float, pattern: re.Match[str]) -> str:
    if pattern["denominator"][0] in _PLACEHOLDERS:
        max_denominator = 10 ** len(pattern["denominator"]) - 1
        numerator, denominator = Fraction(value).limit_denominator(max_denominator).as_integer_ratio()
    else:
        denominator = int(pattern["denominator"])
        numerator = math.floor(value * denominator + 0.5)
    if not pattern["whole"]:
        return f"{numerator}/{denominator}"
    whole, numerator = divmod(numerator, denominator)
    return f"{whole or ''} {numerator}/{denominator}".lstrip() if numerator else str(whole)


class _DecimalLayout(NamedTuple):
    """The token indexes of a fixed-point or scientific pattern."""

    integer: list[int]
    fraction: list[int]
    exponent: list[int]
    commas: list[int]
    has_grouping: bool
    scale: int  # the power of ten from percent signs and trailing commas


@lru_cache(maxsize=1024)
def _parse_decimal_layout(pattern: str) -> _DecimalLayout:
    mantissa = pattern.partition("E")[0]
    integer = mantissa.partition(".")[0]
    indexes = [index for index, kind in enumerate(pattern) if kind in _PLACEHOLDERS]
    scaling_commas = "".join(re.findall(r"(?<=[#0?.]),+(?![#0?,])", mantissa))
    return _DecimalLayout(
        integer=[index for index in indexes if index < len(integer)],
        fraction=[index for index in indexes if len(integer) < index < len(mantissa)],
        exponent=[index for index in indexes if index > len(mantissa)],
        commas=[index for match in re.finditer(r"(?<=[#0?.]),+", mantissa) for index in range(*match.span())],
        has_grouping=bool(re.search(r"[#0?],+[#0?]", integer)),
        scale=2 * pattern.count("%") - 3 * len(scaling_commas),
    )


def _fill_decimal(value: float, pattern: str, texts: list[str]) -> None:
    """Replace the digit placeholders in `texts` with the digits of `value`."""
    layout = _parse_decimal_layout(pattern)
    number = Decimal(f"{value:.15g}").scaleb(layout.scale)
    quantum = Decimal(1).scaleb(-len(layout.fraction))
    if "E" in pattern:
        step = max(len(layout.integer), 1)  # `##0.0E+0` is engineering notation
        exponent = number.adjusted() // step * step if number else 0
        if _DECIMAL_CONTEXT.quantize(number.scaleb(-exponent), quantum) >= 10**step:
            exponent += step
        number = number.scaleb(-exponent)
        letter, sign = tuple(texts[pattern.index("E")])
        texts[pattern.index("E")] = letter + ("-" if exponent < 0 else sign.strip("-"))
        _fill_integer(str(abs(exponent)), layout.exponent, texts, has_grouping=False)
    integer_digits, _, fraction_digits = f"{_DECIMAL_CONTEXT.quantize(number, quantum):f}".partition(".")
    for index in layout.commas:
        texts[index] = ""
    if layout.integer:
        _fill_integer(integer_digits.lstrip("0"), layout.integer, texts, has_grouping=layout.has_grouping)
    elif "." in pattern:
        texts[pattern.index(".")] = integer_digits.lstrip("0") + "."
    fraction_digits = fraction_digits.rstrip("0")
    for position, index in enumerate(layout.fraction):
        texts[index] = fraction_digits[position : position + 1] or texts[index].strip("#?")


def _fill_integer(digits: str, indexes: list[int], texts: list[str], *, has_grouping: bool) -> None:
    """Distribute `digits` over the placeholders at `indexes` from the right. The first one takes the rest."""
    digits = digits.zfill(len("".join(texts[index] for index in indexes).lstrip("#?")))
    groups = list(digits)
    if has_grouping:
        for position in range(len(digits) - 4, -1, -3):
            groups[position] += ","
    for index in reversed(indexes[1:]):
        texts[index] = groups.pop() if groups else ""
    for index in indexes[:1]:
        texts[index] = "".join(groups)
