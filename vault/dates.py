"""Parsing of dates and durations in free text, and timestamps."""

import re
import time
from datetime import timedelta

from vault.errors import InputError

Day = tuple[int, int, int]  # year, month and day; 0 for a missing part

_HOURS_PER_UNIT = {"s": 1 / 3600, "m": 1 / 60, "h": 1, "d": 24, "w": 168}
_MONTH_ABBREVIATIONS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AMBIGUOUS_MONTH_NAMES = ("may", "mar", "march")  # also ordinary words, so they need a day or a year
_MONTH_PATTERN = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?"
)
_DATE_PATTERN = (
    r"\b(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?!\d)"
    rf"|\b(?:(\d\d?)(?:st|nd|rd|th)?(?: of)?[ .-]+)?({_MONTH_PATTERN})\b\.?"
    r"(?: (\d\d?)(?:st|nd|rd|th)?\b)?(?:[, -]+(\d{4})\b)?"
)
_AGE_PATTERN = r"(\d{1,5}(?:\.\d+)?) ?([smhdw]|hours?|days?|weeks?)?"


def find_dates(text: str) -> list[Day]:
    """Return the full or partial dates in `text` that start with the year or contain a month name."""
    dates = []
    for groups in re.findall(_DATE_PATTERN, text.lower()):
        year, month, day, leading_day, month_name, trailing_day, trailing_year = groups
        if year:
            dates.append((int(year), int(month), int(day or 0)))
        elif leading_day or trailing_day or trailing_year or month_name not in _AMBIGUOUS_MONTH_NAMES:
            month_number = _MONTH_ABBREVIATIONS.index(month_name[:3]) + 1
            dates.append((int(trailing_year or 0), month_number, int(leading_day or trailing_day or 0)))
    return dates


def parse_age(text: str) -> timedelta:
    """Parse a duration such as `30m` or `2 weeks`. The default unit is days."""
    match = re.fullmatch(_AGE_PATTERN, text.strip().lower())
    if not match:
        raise InputError(f"'{text}' is not an age. Use a number and a unit, such as 30m, 12h, 7d or 2w.")
    amount, unit = match.groups("d")
    return timedelta(hours=float(amount) * _HOURS_PER_UNIT[unit[0]])


def get_utc_timestamp() -> str:
    """Return the current time in ISO 8601 format, such as `2031-04-09T14:30:00Z`."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
