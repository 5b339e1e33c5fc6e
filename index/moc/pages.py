"""Rendering one map as Markdown: a front page, plus part pages if its notes do not fit on one page."""

from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

from index.moc.model import MapEntry
from vault.links.formatter import LinkFormatter
from vault.markdown.escape import escape_line

PAGE_SIZE = 150  # notes


class Section(NamedTuple):
    heading: str
    entries: Sequence[MapEntry]


type Page = Sequence[Section]


class ChildMap(NamedTuple):
    """The map of a subfolder."""

    path: str
    name: str
    description: str


class Overview(NamedTuple):
    """The part of a front page that precedes the list of notes."""

    summary: str
    parent_path: str | None
    children: Sequence[ChildMap]
    featured_entries: Sequence[MapEntry]
    diagram: str


def paginate_groups(groups: Mapping[str, Sequence[MapEntry]]) -> list[list[Section]]:
    """Return at least one page. A group larger than `PAGE_SIZE` is split into alphabetical ranges."""
    pages: list[list[Section]] = [[]]
    for heading, entries in groups.items():
        for batch in batched(entries, PAGE_SIZE, strict=False):
            if sum(len(section.entries) for section in pages[-1]) + len(batch) > PAGE_SIZE:
                pages.append([])
            section_heading = heading
            if len(entries) > PAGE_SIZE:
                section_heading += f", {_get_name_prefix(batch[0])} to {_get_name_prefix(batch[-1])}"
            pages[-1].append(Section(section_heading, batch))
    return pages


def render_front_page(
    path: str, overview: Overview, pages: Sequence[Page], part_paths: Sequence[str], formatter: LinkFormatter
) -> str:
    """Render the front page. `part_paths` has a path for each of `pages`, or is empty if there is only one page."""
    summary = overview.summary
    if overview.parent_path:
        summary += f" Up: {formatter.format_link(overview.parent_path, path)}."
    blocks = [summary]
    if overview.featured_entries:
        lines = [
            f"{_render_entry(entry, path, formatter)} *({format_count(entry.backlink_count, 'link')})*"
            for entry in overview.featured_entries
        ]
        blocks += ["## Start here", "\n".join(lines)]
    if overview.children:
        lines = [
            f"- {formatter.format_link(child.path, path, child.name)}: {child.description}"
            for child in overview.children
        ]
        blocks += ["## Folders", "\n".join(lines)]
    if overview.diagram:
        blocks += ["## Connections", overview.diagram]
    if part_paths:
        blocks += ["## Topics", _render_topic_list(path, pages, part_paths, formatter)]
    else:
        blocks += _render_sections(pages[0], path, formatter)
    return "\n\n".join(blocks)


def render_part_page(
    index: int, front_path: str, page: Page, part_paths: Sequence[str], formatter: LinkFormatter
) -> str:
    """Render the page at `part_paths[index]`, with links to the front page and the adjacent parts."""
    path = part_paths[index]
    targets = {"Up": front_path}
    if index > 0:
        targets["Previous"] = part_paths[index - 1]
    if index + 1 < len(part_paths):
        targets["Next"] = part_paths[index + 1]
    navigation = " · ".join(
        f"{label}: {formatter.format_link(target, path)}" for label, target in targets.items()
    )
    return "\n\n".join([navigation, *_render_sections(page, path, formatter)])


def format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _render_topic_list(
    path: str, pages: Sequence[Page], part_paths: Sequence[str], formatter: LinkFormatter
) -> str:
    """Render a link to each section of the part pages, with its three most-linked notes as examples."""
    lines = []
    for part_path, page in zip(part_paths, pages, strict=True):
        for heading, entries in page:
            link = formatter.format_link(part_path, path, heading, escape_line(heading))
            examples = sorted(entries, key=lambda entry: -entry.backlink_count)[:3]
            names = escape_line(", ".join(entry.name for entry in examples))
            lines.append(f"- {link} ({len(entries)}): {names}")
    return "\n".join(lines)


def _render_sections(page: Page, path: str, formatter: LinkFormatter) -> list[str]:
    blocks = []
    for heading, entries in page:
        lines = [_render_entry(entry, path, formatter) for entry in entries]
        blocks += [f"## {escape_line(heading)}", "\n".join(lines)]
    return blocks


def _render_entry(entry: MapEntry, path: str, formatter: LinkFormatter) -> str:
    link = formatter.format_link(entry.path, path, entry.name)
    return f"- {link}: {escape_line(entry.description)}" if entry.description else f"- {link}"


def _get_name_prefix(entry: MapEntry) -> str:
    return "".join(filter(str.isalnum, entry.name))[:3].capitalize() or "0"
