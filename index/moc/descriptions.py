"""Deriving a one-line description and a display name for each note."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from index.engine.schema import Summary
from index.graph import LinkGraph
from index.snapshot import Snapshot
from vault.markdown.plain_text import blank_comments, to_plain_text, truncate_text
from vault.model import get_text_property
from vault.paths import get_folder, is_note
from vault.progress import Advance

LINKS_PREFIX = "Links to "  # starts the description of a note without prose
MAX_DESCRIPTION_LENGTH = 130
_MAX_SCANNED_LENGTH = 6000  # characters; later text is unlikely to describe the note
_CANDIDATE_COUNT = 2
_BOILERPLATE_THRESHOLD = 3  # a line that this many notes in one folder share is taken for template text
_HUB_BACKLINK_COUNT = 50  # a link to a note with this many backlinks says little about its source
_MAX_LISTED_ITEMS = 4
_LINK_OR_MARKUP = re.compile(r"!?\[\[[^\]]*\]\]|!?\[[^\]]*\]\([^)]*\)|<[^>]*>|https?://\S+| \^[\w-]+")
# An image, callout title, code fence, HTML tag, table row, task or short `Key: value` line.
_NON_PROSE_LINE = re.compile(
    r"[>\s]*(?:[-*+] )?(?:!\[|\[!|```|<|\||\[.\] |\**[\w ]{1,24}\**:\**(?: |$)(?=[\[<`h]|.{0,30}$))"
)
_FIRST_SENTENCE = re.compile(r".{40,}?(?:[.!?](?= [A-ZÀ-Þ])|[。！？])")


def describe_notes(graph: LinkGraph, docs: Sequence[int], advance: Advance) -> dict[int, str]:
    """Return a description, possibly empty, for each of `docs`."""
    snapshot = graph.snapshot
    candidates_by_doc = {}
    line_counts: Counter[tuple[str, str]] = Counter()
    for doc in docs:
        folder = get_folder(snapshot.paths[doc])
        candidates_by_doc[doc] = list(islice(_iter_candidates(snapshot, doc), _CANDIDATE_COUNT))
        for line in set(candidates_by_doc[doc]):
            line_counts[folder, line] += 1
        advance(1)
    descriptions = {}
    for doc, candidates in candidates_by_doc.items():
        folder = get_folder(snapshot.paths[doc])
        text = next((line for line in candidates if line_counts[folder, line] < _BOILERPLATE_THRESHOLD), "")
        if not text:
            text = _describe_structure(graph, doc)
        elif sentence := _FIRST_SENTENCE.match(text):
            text = sentence[0]
        descriptions[doc] = truncate_text(text, MAX_DESCRIPTION_LENGTH)
    return descriptions


def get_display_name(summary: Summary) -> str:
    """Return the title, or a capitalized first alias if the title is a slug such as `obsidian-git`."""
    is_slug = summary.title.islower() and " " not in summary.title
    alias = next(iter(summary.aliases), "")
    return alias if is_slug and alias[:1].isupper() else summary.title


def _iter_candidates(snapshot: Snapshot, doc: int) -> Iterator[str]:
    """Yield the `description` or `summary` property, or else the start of each prose block, as plain text."""
    properties = snapshot.get_properties(doc)
    if value := get_text_property(properties, "description") or get_text_property(properties, "summary"):
        yield to_plain_text(value.replace("\n", " "), keep_comments=True)
        return
    lines = blank_comments(snapshot.read_text(doc)[:_MAX_SCANNED_LENGTH]).split("\n")
    for first_line, last_line, kind, _ in snapshot.get_outline(doc).blocks:
        if kind not in ("text", "quote", "item") or first_line > len(lines):
            continue
        block_lines = lines[first_line - 1 : last_line]
        prose_lines = [line for line in block_lines if len(line) > 12 and not _NON_PROSE_LINE.match(line)]
        text = " ".join(line.lstrip("> ") for line in prose_lines[:4])[:600]
        if text and _has_prose(text):
            yield to_plain_text(text, keep_comments=True)


def _has_prose(text: str) -> bool:
    """Return True if `text` has words outside its links, and no template placeholder."""
    remainder = _LINK_OR_MARKUP.sub("", text).strip("-*+>|· ")
    if "{{" in remainder or "<%" in remainder:
        return False
    # The byte count detects scripts without spaces, where a whole sentence matches as one word.
    return len(re.findall(r"\w\w+", remainder)) >= 3 or len(remainder.encode()) > len(remainder) + 12


def _describe_structure(graph: LinkGraph, doc: int) -> str:
    """Describe a note without prose by the notes that it links to, or else by its headings."""
    snapshot = graph.snapshot
    linked_paths = dict.fromkeys(
        path for link, path in graph.resolve_links(doc) if path and is_note(path) and link.target
    )
    specific_paths = [
        path for path in linked_paths if len(graph.incoming.get(path, ())) < _HUB_BACKLINK_COUNT
    ]
    if specific_paths:
        summaries = (
            snapshot.get_summary(snapshot.doc_by_path[path]) for path in specific_paths[:_MAX_LISTED_ITEMS]
        )
        return LINKS_PREFIX + ", ".join(map(get_display_name, summaries))
    headings = [text for _, level, text in snapshot.get_outline(doc).headings if level > 1]
    if len(headings) < 2:
        return ""
    return "Covers " + ", ".join(
        to_plain_text(text, keep_comments=True) for text in headings[:_MAX_LISTED_ITEMS]
    )
