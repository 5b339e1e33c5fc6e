"""Rewrite the links between the pages of one site or repo as links between their notes."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import unescape
from urllib.parse import unquote

from ingest.model import ChildPage
from vault.links.formatter import LinkFormatter
from vault.markdown.edits import Edit, apply_edits
from vault.markdown.parser import scan_markdown
from vault.model import MARKDOWN
from vault.urls import get_source_key

# The pages of a repo have no web URL, so they link to each other under this one. It never remains in a note.
REPO_BASE_URL = "https://repo.invalid/"
_LABEL_MARKUP = re.compile(r"\\(.)|`([^`]*)`|\*+")


class CrossLinker:
    def __init__(
        self, pages: Sequence[ChildPage], paths_by_source: Mapping[str, str], formatter: LinkFormatter
    ) -> None:
        self._pages_by_key = {get_source_key(url): page for page in pages for url in page.urls}
        self._paths_by_source = paths_by_source
        self._formatter = formatter
        self._get_source_key = cache(get_source_key)
        self._headings_by_source: dict[str, dict[str, str]] = {}

    def rewrite_links(self, body: str, note_path: str) -> str:
        """Return `body`, for the note at `note_path`, with each link to another page pointing to its note."""
        edits: list[Edit] = []
        for link in scan_markdown(body, include_web_links=True).inline.app_links:
            url, _, fragment = link.target.partition("#")
            page = self._pages_by_key.get(self._get_source_key(url))
            if page and not link.embed and link.style == MARKDOWN and "](" not in link.label:
                start, _ = link.span
                replacement = self._formatter.format_link(
                    self._paths_by_source[page.source],
                    note_path,
                    _strip_label_markup(link.label),
                    self._find_heading(page, unquote(fragment)),
                    in_table=_is_in_table_row(body, start),
                )
                edits.append((link.span, replacement))
            elif url.startswith(REPO_BASE_URL):
                edits.append((link.span, link.label if link.style == MARKDOWN else ""))
        return apply_edits(body, edits)

    def _find_heading(self, page: ChildPage, fragment: str) -> str:
        """Return the heading of `page` that the URL `fragment` refers to, or an empty string."""
        if not fragment:
            return ""
        if page.source not in self._headings_by_source:
            # Skip the first heading, which is the title, and any heading with a link, which may be rewritten.
            headings = scan_markdown(page.content.body).layout.headings[1:]
            self._headings_by_source[page.source] = {
                _normalize_heading(heading.text): heading.text
                for heading in reversed(headings)  # the first of several equal headings wins
                if "](" not in heading.text
            }
        heading_key = _normalize_heading(page.anchors.get(fragment, fragment))
        return self._headings_by_source[page.source].get(heading_key, "")


def _strip_label_markup(label: str) -> str:
    return unescape(_LABEL_MARKUP.sub(lambda match: match[1] or match[2] or "", label))


def _is_in_table_row(body: str, offset: int) -> bool:
    line_start = body.rfind("\n", 0, offset) + 1
    return body[line_start:offset].lstrip("> ").startswith("|")


def _normalize_heading(text: str) -> str:
    """Keep only lowercase letters and digits, so that a heading equals its slug."""
    return "".join(filter(str.isalnum, unescape(text).lower()))
