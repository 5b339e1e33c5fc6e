"""Summarize the conversion notices of the pages of a docs site or repo."""

from collections.abc import Mapping, Sequence

_MAX_REPORTED_NOTICES = 5


def summarize_page_notices(notices_by_page: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the first notices, each prefixed with its page, and the total count if some are omitted."""
    notices = [
        f"{page}: {notice}" for page, page_notices in notices_by_page.items() for notice in page_notices
    ]
    if len(notices) <= _MAX_REPORTED_NOTICES:
        return notices
    page_count = sum(map(bool, notices_by_page.values()))
    return [*notices[:_MAX_REPORTED_NOTICES], f"in total, {page_count:,} pages have conversion notices"]
