"""The automatic fixes. None changes the meaning of a note, or any byte outside the text that it fixes."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from index.graph import LinkGraph
from pumice.edit.lint.rules import LEGACY_PROPERTIES, Finding
from vault.errors import RefusedError
from vault.links.rewrite import build_target_edit
from vault.markdown.edits import Edit, apply_edits, set_properties
from vault.markdown.frontmatter import Frontmatter, parse_frontmatter
from vault.markdown.inline import parse_tag_name
from vault.markdown.parser import parse_note
from vault.markdown.quoting import escape_quoted
from vault.model import WIKI, Link, Note, Property
from vault.paths import is_note
from vault.root import decode_lossless, encode_lossless
from vault.storage.changes import Write, apply_changes

_FIXABLE_RULES = ("legacy-field", "empty-tags", "broken-link")
# A `-` line is not an empty item if its value follows on a line with more indentation.
_EMPTY_ITEM = re.compile(r"^([ \t]*)-[ \t]*\r?\n(?!(?:[ \t]*(?:#.*|\r)?\n)*+\1[ \t]+\S)", re.M)
_HASHTAG_ITEM = re.compile(r"^(?P<marker>[ \t]*- +)(?P<tag>#\S+?)(?=[ \t]*\r?$)", re.M)
_QUOTED_TEXT = re.compile(r""""[^"]*"|“[^“”]*”|(?<!\w)'(?:[^']|(?<=\w)'(?=\w))*+'""")
_COMMA_SEPARATED_ITEM = re.compile(rf"(?:{_QUOTED_TEXT.pattern}|[^,])+")


def apply_fixes(graph: LinkGraph, findings: Iterable[Finding], *, dry_run: bool) -> list[str]:
    """Fix those of `findings` that have an automatic fix, and return the paths of the changed notes."""
    vault = graph.snapshot.vault
    rules_by_path: dict[str, set[str]] = {}
    for finding in findings:
        if finding.rule in _FIXABLE_RULES and is_note(finding.path):
            rules_by_path.setdefault(finding.path, set()).add(finding.rule)
    writes = []
    for path, rules in rules_by_path.items():
        old_data = vault.read_bytes(path)
        new_data = encode_lossless(_fix_note(graph, path, decode_lossless(old_data), rules))
        if new_data != old_data:
            writes.append(Write(path, new_data, expected=old_data))
    return apply_changes(vault, writes, "lint --fix", dry_run=dry_run).applied


def _fix_note(graph: LinkGraph, path: str, text: str, rules: Collection[str]) -> str:
    if "broken-link" in rules:
        text = apply_edits(text, _build_alias_edits(graph, path, text))
    if "empty-tags" in rules:
        text = _remove_empty_tags(text)
    if "legacy-field" in rules:
        # A refused fix leaves its finding for the user.
        for legacy_key, modern_key in LEGACY_PROPERTIES.items():
            with suppress(RefusedError):
                text = _replace_legacy_property(text, legacy_key, modern_key)
        with suppress(RefusedError):
            text = _split_tags(text)
    return text


def _build_alias_edits(graph: LinkGraph, path: str, text: str) -> Iterator[Edit]:
    """Yield the edits that turn `[[Alias]]` into `[[Note|Alias]]`, where exactly one note has that alias."""
    note = parse_note(path, text)
    link_format = graph.snapshot.vault.obsidian.link_format
    for link in note.links:
        if link.style != WIKI or link.embed or graph.resolve_target(link.target, path):
            continue
        owner = graph.find_alias_owner(link.target)
        if not owner:
            continue
        try:
            target_edit = build_target_edit(
                link, graph.resolver.format_target(owner, path, link_format), text
            )
        except RefusedError:
            continue
        yield target_edit
        start, end = link.span
        if "|" not in text[start:end]:
            separator = "\\|" if _is_in_table(note, link) else "|"
            offset = end - len("]]")
            yield (offset, offset), escape_quoted(separator + link.target, link.quote)


def _is_in_table(note: Note, link: Link) -> bool:
    start, _ = link.span
    line_prefix = note.text[note.text.rfind("\n", 0, start) + 1 : start]
    if line_prefix.lstrip("> ").startswith("|"):  # also covers a table nested in a quote
        return True
    return any(
        block.kind == "table" and block.first_line <= link.line <= block.last_line for block in note.blocks
    )


def _replace_legacy_property(text: str, legacy_key: str, modern_key: str) -> str:
    """Rename the property `legacy_key` to `modern_key`, merging the values if both exist."""
    frontmatter = parse_frontmatter(text)
    legacy = _find_property(frontmatter, legacy_key)
    if legacy is None:
        return text
    value = frontmatter.properties[legacy.name]
    items = _list_items(value)
    # In a quoted alias or a link, a comma is part of the name, as in "Smith, John".
    is_single_name = legacy_key == "alias" and (text[legacy.value_span[0]] in "\"'" or "[[" in str(value))
    if isinstance(value, str) and not is_single_name:
        items = list(_split_at_commas(value))
    if modern := _find_property(frontmatter, modern_key):
        _require_lossless_rewrite(text, frontmatter, legacy)
        _require_lossless_rewrite(text, frontmatter, modern)
        existing_items = _list_items(frontmatter.properties[modern.name])
        merged_items = existing_items + [item for item in items if item not in existing_items]
        return set_properties(text, {modern_key: merged_items, legacy_key: None})
    renamed_text = apply_edits(text, [(legacy.key_span, modern_key)])
    if isinstance(value, str) and len(items) > 1:
        _require_lossless_rewrite(text, frontmatter, legacy)
        return set_properties(renamed_text, {modern_key: items})
    return renamed_text


def _require_lossless_rewrite(text: str, frontmatter: Frontmatter, location: Property) -> None:
    """Raise `RefusedError` unless the property consists only of single-line strings.

    Serializing a list again would drop its comments and reformat values such as 007 or 1.10.
    """
    string_spans = [string.span for string in frontmatter.strings if string.key == location.name]
    key_end = location.key_span[1]
    line_end = text.find("\n", max(location.value_span[1] - 1, key_end))
    text_outside_strings = apply_edits(text[:line_end], ((span, "") for span in string_spans))[key_end:]
    has_comment = "#" in text_outside_strings
    has_non_string = len(string_spans) != len(_list_items(frontmatter.properties[location.name]))
    has_multiline_string = any("\n" in text[start:end] for start, end in string_spans)
    if has_comment or has_non_string or has_multiline_string:
        raise RefusedError(f"'{location.name}' cannot be rewritten without loss")


def _split_tags(text: str) -> str:
    """Split each comma-separated item of `tags`, if every part is a valid tag."""
    frontmatter = parse_frontmatter(text)
    location = _find_property(frontmatter, "tags")
    if location is None:
        return text
    _require_lossless_rewrite(text, frontmatter, location)
    items = _list_items(frontmatter.properties[location.name])
    tags: list[object] = []
    for item in items:
        parts = _split_at_commas(item) if isinstance(item, str) else []
        if parts and all(map(parse_tag_name, parts)):
            tags += parts
        else:
            tags.append(item)
    return text if tags == items else set_properties(text, {"tags": tags})


def _remove_empty_tags(text: str) -> str:
    """Remove the empty items of `tags`. YAML reads `- #tag` as an empty item too, so that tag is quoted instead."""
    frontmatter = parse_frontmatter(text)
    location = _find_property(frontmatter, "tags")
    if location is None or not isinstance(frontmatter.properties[location.name], list):
        return text
    start = text.index("\n", location.key_span[1]) + 1
    end = text.index("\n", max(location.value_span[1] - 1, 0)) + 1
    item_lines = _HASHTAG_ITEM.sub(_quote_hashtag, _EMPTY_ITEM.sub("", text[start:end]))
    new_text = text[:start] + item_lines + text[max(start, end) :]
    new_frontmatter = parse_frontmatter(new_text)
    if new_frontmatter.problem:
        return text
    old_values = _get_invariant_values(frontmatter, location.name)
    return new_text if _get_invariant_values(new_frontmatter, location.name) == old_values else text


def _quote_hashtag(item: re.Match[str]) -> str:
    return f'{item["marker"]}"{item["tag"]}"' if parse_tag_name(item["tag"]) else item[0]


def _get_invariant_values(frontmatter: Frontmatter, tags_key: str) -> dict[str, object]:
    """Return what `_remove_empty_tags` must preserve: all properties, except empty and `#` items of the tags."""
    tags = [
        item for item in _list_items(frontmatter.properties.get(tags_key)) if not str(item).startswith("#")
    ]
    return frontmatter.properties | {tags_key: tags}


def _find_property(frontmatter: Frontmatter, key: str) -> Property | None:
    return next((location for location in frontmatter.locations if location.name.lower() == key), None)


def _list_items(value: object) -> list[object]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item is not None]


def _split_at_commas(value: str) -> list[str]:
    """Split `value` at the commas outside quotes, and unquote each item that is quoted as a whole."""
    items = map(str.strip, _COMMA_SEPARATED_ITEM.findall(value))
    return [item[1:-1] if _QUOTED_TEXT.fullmatch(item) else item for item in items if item]
