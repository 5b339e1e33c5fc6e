"""Format a spreadsheet's serial date by the date and time codes of its number format."""

from collections.abc import Sequence
from datetime import datetime, timedelta

_EPOCH = datetime(1899, 12, 30)
_EPOCH_1904_OFFSET = 1462  # days
_PHANTOM_LEAP_DAY = 60  # Excel counts 1900-02-29, so earlier serials are one day off
_SECONDS_PER_UNIT = {"h": 3600, "m": 60, "s": 1}
# These are not taken from `calendar`, whose names depend on the locale of the process.
_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def parse_iso_date(text: str, *, uses_1904_epoch: bool) -> float | str:
    """Return the serial of an ISO 8601 date or time, as Strict XLSX stores them, or else `text`."""
    is_time = text[2:3] == ":"
    try:
        moment = datetime.fromisoformat(f"{_EPOCH.date()}T{text}" if is_time else text)
    except ValueError:
        return text
    serial = (moment.replace(tzinfo=None) - _EPOCH) / timedelta(days=1)
    return serial - _EPOCH_1904_OFFSET if uses_1904_epoch and not is_time else serial


def format_date_codes(serial: float, codes: Sequence[str], *, uses_1904_epoch: bool) -> list[str]:
    """Return the text for each of the lower-case `codes`. Raise OverflowError if `serial` is not a date."""
    decimal_count = min(max((len(code) - 1 for code in codes if code[0] == "."), default=0), 3)
    total_seconds, fraction = divmod(round(serial * 86400 * 10**decimal_count), 10**decimal_count)
    day_offset = _EPOCH_1904_OFFSET if uses_1904_epoch else int(serial < _PHANTOM_LEAP_DAY)
    moment = _EPOCH + timedelta(days=day_offset, seconds=total_seconds)
    is_12_hour = "am/pm" in codes or "a/p" in codes
    texts = []
    for index, code in enumerate(codes):
        width = min(len(code), 2)
        if code[0] == "[":
            text = f"{total_seconds // _SECONDS_PER_UNIT[code[1]]:0{len(code) - 2}}"
        elif code[0] == ".":
            text = f".{fraction:0{decimal_count}}"
        elif code[0] == "a":
            text = ("AM" if moment.hour < 12 else "PM")[: 1 if code == "a/p" else 2]
        elif code[0] == "y":
            text = f"{moment.year}" if len(code) > 2 else f"{moment.year % 100:02}"
        elif code[0] == "h":
            text = f"{(moment.hour - 1) % 12 + 1 if is_12_hour else moment.hour:0{width}}"
        elif code[0] == "s":
            text = f"{moment.second:0{width}}"
        elif len(code) > 2:
            name = _WEEKDAYS[moment.weekday()] if code[0] == "d" else _MONTHS[moment.month - 1]
            text = name[0] if code == "mmmmm" else name[: 3 if len(code) == 3 else None]
        elif code[0] == "d":
            text = f"{moment.day:0{width}}"
        else:
            text = f"{moment.minute if _is_minute(codes, index) else moment.month:0{width}}"
        texts.append(text)
    return texts


def _is_minute(codes: Sequence[str], index: int) -> bool:
    """Return whether the `m` code at `index` means minutes, which it does after hours or before seconds."""
    follows_hours = index > 0 and "h" in codes[index - 1]
    return follows_hours or (index + 1 < len(codes) and "s" in codes[index + 1])
