"""Three-way merge of text by line, and of frontmatter by key. A conflict gives no result, never conflict markers."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from merge3 import Merge3

from vault.markdown.edits import detect_newline
from vault.markdown.frontmatter import parse_frontmatter

type _EntryKey = tuple[str, int]  # a lower-case property name or a line of no property, and its occurrence


class _Entry(NamedTuple):
    """A property, or one comment or blank line."""

    text: str  # whole lines, as written
    properties: Mapping[str, Any]  # the parsed property; empty for another line


class _Block(NamedTuple):
    opener: str
    entries: dict[_EntryKey, _Entry]
    closer: str


def merge_frontmatter(
    base: str, ours: str, theirs: str, selectors: Mapping[str, Callable[[str, str], str]]
) -> str | None:
    """Merge three frontmatter blocks with LF line endings by key. Return None on a conflict.

    Each property is copied as text from one side, which keeps its spelling and its comments. `selectors` maps a
    lower-case property name to a function that is given `ours` and `theirs`, and returns the one to copy it from.
    """
    if ours == theirs:
        return ours
    base_block, our_block, their_block = map(_split_block, (base, ours, theirs))
    if base_block is None or our_block is None or their_block is None:
        changed = ours if theirs == base else theirs if ours == base else None
        is_selected = all(
            select(ours, theirs) == changed or _have_equal_values(ours, theirs, name)
            for name, select in selectors.items()
        )
        return changed if is_selected else None
    entries = []
    for key in _merge_order(list(base_block.entries), list(our_block.entries), list(their_block.entries)):
        base_entry, our_entry, their_entry = (
            block.entries.get(key) for block in (base_block, our_block, their_block)
        )
        if key[0] in selectors and not _have_equal_values(ours, theirs, key[0]):
            entry = our_entry if selectors[key[0]](ours, theirs) == ours else their_entry
        elif our_entry in (base_entry, their_entry):
            entry = their_entry
        elif their_entry == base_entry:
            entry = our_entry
        else:
            return None
        if entry:
            entries.append(entry)
    if not entries and not (our_block.closer and their_block.closer):
        return theirs if our_block.closer else ours
    opener = _select_delimiter(base_block.opener, our_block.opener, their_block.opener)
    closer = _select_delimiter(base_block.closer, our_block.closer, their_block.closer)
    text = opener + "".join(entry.text for entry in entries) + closer
    # Entries that are valid separately can be invalid together, as with different indents or a removed anchor.
    expected_properties = {name: value for entry in entries for name, value in entry.properties.items()}
    merged = parse_frontmatter(text)
    return text if not merged.problem and merged.properties == expected_properties else None


def _have_equal_values(first_block: str, second_block: str, property_name: str) -> bool:
    first, second = (
        [
            value
            for name, value in parse_frontmatter(block).properties.items()
            if name.lower() == property_name
        ]
        for block in (first_block, second_block)
    )
    return first == second


def _select_delimiter(base: str, ours: str, theirs: str) -> str:
    """Return the changed delimiter line. A side without frontmatter has none, and is ignored."""
    return theirs if "---" not in ours or (ours == base and "---" in theirs) else ours


def _split_block(text: str) -> _Block | None:
    """Split a frontmatter block into entries. Return None unless it is valid and each key starts a line."""
    frontmatter = parse_frontmatter(text)
    if not frontmatter.is_present:
        return _Block(text, {}, "")
    if frontmatter.problem or "\r" in text:
        return None
    entries: dict[_EntryKey, _Entry] = {}
    occurrences: Counter[str] = Counter()

    def add_entry(name: str, entry: _Entry) -> None:
        entries[name, occurrences[name]] = entry
        occurrences[name] += 1

    def add_other_lines(lines: str) -> None:
        for line in lines.split("\n")[:-1]:
            add_entry(line + "\n", _Entry(line + "\n", {}))

    opener_end = position = text.index("\n") + 1
    closer_start = text.rindex("---")
    for location in frontmatter.locations:
        start = text.rfind("\n", 0, location.key_span[0]) + 1
        if start < position or text[start : location.key_span[0]].strip():
            return None
        end = text.index("\n", max(location.key_span[1], location.value_span[1]) - 1) + 1
        add_other_lines(text[position:start])
        properties = {location.name: frontmatter.properties[location.name]}
        add_entry(location.name.lower(), _Entry(text[start:end], properties))
        position = end
    add_other_lines(text[position:closer_start])
    return _Block(text[:opener_end], entries, text[closer_start:])


def _merge_order(base: list[_EntryKey], ours: list[_EntryKey], theirs: list[_EntryKey]) -> list[_EntryKey]:
    """Return the keys of both sides, in the order of the side that reordered them, and by default of `theirs`."""
    common_keys = set(base) & set(ours)
    is_reordered = [key for key in ours if key in common_keys] != [key for key in base if key in common_keys]
    primary, secondary = (ours, theirs) if is_reordered else (theirs, ours)
    primary_keys = set(primary)
    insertions: dict[_EntryKey | None, list[_EntryKey]] = {}  # by the preceding key
    preceding_key = None
    for key in secondary:
        if key in primary_keys:
            preceding_key = key
        else:
            insertions.setdefault(preceding_key, []).append(key)
    order = insertions.get(None, [])
    for key in primary:
        order += [key, *insertions.get(key, ())]
    return order


def merge_text(base: str, ours: str, theirs: str) -> str | None:
    """Return the merged text with the line endings of `ours`, or None on a conflict.

    A difference in line endings is not a change.
    """
    merge = Merge3(_split_lines(base), _split_lines(ours), _split_lines(theirs))
    groups: list[Any] = list(merge.merge_groups())
    merged_lines: list[str] = []
    for group_number, (kind, *versions) in enumerate(groups, 1):
        at_end = group_number == len(groups)
        lines = _resolve_conflict(*versions, at_end=at_end) if kind == "conflict" else versions[0]
        if lines is None:
            return None
        merged_lines += lines
    newline = detect_newline(ours)
    final_newline = newline if ours.endswith("\n") or theirs.endswith("\n") else ""
    return newline.join(merged_lines) + final_newline


def _split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _resolve_conflict(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], *, at_end: bool
) -> list[str] | None:
    """Merge changes that are only adjacent, which merge3 also reports as a conflict. Return None otherwise."""
    if not base:  # both sides inserted lines
        if not at_end:
            return None
        if all(our_line == their_line for our_line, their_line in zip(ours, theirs, strict=False)):
            return list(ours if len(ours) > len(theirs) else theirs)  # one is a prefix of the other
        return [*theirs, *ours]
    for extended, changed in ((ours, theirs), (theirs, ours)):  # one side only inserted lines
        if extended[: len(base)] == base:
            return [*changed, *extended[len(base) :]]
        if extended[-len(base) :] == base:
            return [*extended[: -len(base)], *changed]
    if len(base) == len(ours) == len(theirs):  # the sides may have changed different lines
        rows = list(zip(base, ours, theirs, strict=True))
        if all(len(set(row)) < 3 for row in rows):
            return [
                our_line if our_line != base_line else their_line for base_line, our_line, their_line in rows
            ]
    return None
