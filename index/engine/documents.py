"""Conversion of a vault file to an index document."""

from typing import Any
from zlib import crc32

from index.engine import schema
from index.engine.analysis import extract_query_terms, normalize_name
from index.engine.schema import Document, Outline, Summary
from index.engine.searchable_text import extract_searchable_text, strip_data_payloads
from vault.config.obsidian import is_excluded
from vault.markdown.canvas import Canvas
from vault.markdown.generated import is_generated
from vault.markdown.parser import parse_note
from vault.model import Note, Problem
from vault.paths import BASE, get_extension, get_name, get_path_key, get_stem, has_text, is_note
from vault.records import EVENT_KEY, ID_KEY, read_record
from vault.root import UnreadableError, Vault, decode_lossless
from vault.storage.scan import UNTRUSTED_SIGNATURE, is_racy

_RECORD_ID_SEARCH_LENGTH = 4000  # leading characters searched for a record ID if the frontmatter is invalid


def read_document(vault: Vault, path: str, signature: int) -> Document:
    """Read and parse `path`. An attachment, a base or an unreadable file is indexed by name only."""
    flags = [schema.HIDDEN] if is_excluded(path, vault.obsidian.ignore_filters) else []
    if not has_text(path):
        if get_extension(path) != BASE:
            flags.append(schema.ATTACHMENT)
        return _build_document(_make_empty_note(path), signature, flags)
    if is_racy(vault, path):
        signature = UNTRUSTED_SIGNATURE
    try:
        data = vault.read_bytes(path)
    except UnreadableError as error:
        note = _make_empty_note(path)
        note.problems.append(Problem("unreadable", 1, error.reason))
        # After an OS error, the next read may succeed with the same signature. A file over a size limit will not.
        if error.__cause__:
            signature = UNTRUSTED_SIGNATURE
        return _build_document(note, signature, [*flags, schema.SKIPPED])
    return _build_document(parse_note(path, decode_lossless(data)), signature, flags, checksum=crc32(data))


def _make_empty_note(path: str) -> Note:
    return Note(
        path=path,
        text="",
        properties={},
        property_locations=[],
        body_start=0,
        body_line=1,
        tags=[],
        headings=[],
        blocks=[],
        block_ids={},
        links=[],
        app_links=[],
        problems=[],
    )


def _build_document(note: Note, signature: int, flags: list[str], checksum: int = 0) -> Document:
    is_generated_file = is_generated(note.properties)
    content = extract_searchable_text(note.path, note.text, note.body_line if is_generated_file else None)
    # These two describe the whole file, including any generated part.
    stored_properties, size = note.properties, len(note.text)
    if is_generated_file:
        note = _exclude_generated(note, content)
        flags.append(schema.GENERATED)
        if not content.strip():
            flags.append(schema.HIDDEN)
    elif note.problems:
        flags.append(schema.HAS_PROBLEMS)
    flags += _get_record_flags(note)
    if any(block.task for block in note.blocks):
        flags.append(schema.HAS_TASK)

    if "data:" in note.text:
        headings = [heading._replace(text=strip_data_payloads(heading.text)) for heading in note.headings]
        note = note._replace(headings=headings)

    summary = Summary(note.title, note.type, note.tag_names, note.aliases, checksum)
    columns = _build_columns(note, summary, stored_properties)
    linked_names = [get_path_key(get_name(target)) for target in {link.target for link in note.links}]
    keywords = {schema.FLAG: flags, schema.LINKED: linked_names}
    if schema.HIDDEN in flags or schema.ATTACHMENT in flags:
        return Document(note.path, signature, size, {}, keywords, columns)

    names = {normalize_name(name): name for name in (get_stem(note.path), summary.title, *summary.aliases)}
    texts = {
        schema.NAME: " ".join(names.values()),
        schema.HEADINGS: " ".join([heading.text for heading in note.headings]),
        schema.TAG_WORDS: " ".join(summary.tags),
        schema.CONTENT: content,
    }
    keywords[schema.EXACT_NAME] = _build_name_terms(*names)
    keywords[schema.TAG] = summary.tags
    keywords[schema.PROPERTY_KEY] = [normalize_name(key) for key in note.properties]
    return Document(note.path, signature, size, texts, keywords, columns)


def _build_columns(note: Note, summary: Summary, properties: dict[str, Any]) -> dict[str, Any]:
    """Return the stored values. `marshal` rejects named tuples, so `[:]` copies each to a plain tuple."""
    outline = Outline(
        body_line=note.body_line,
        headings=[heading[:] for heading in note.headings],
        blocks=[block[:] for block in note.blocks],
        block_ids=list(note.block_ids),
        tags=[(tag.name.lower(), tag.line) for tag in note.tags],
        property_lines={location.name: location.line for location in note.property_locations},
    )
    return {
        schema.SUMMARY: summary[:],
        schema.PROPERTIES: properties,
        schema.OUTLINE: outline[:],
        schema.LINKS: [
            (link.target, link.fragment, link.embed, link.style, link.line) for link in note.links
        ],
        schema.PROBLEMS: [problem[:] for problem in note.problems],
    }


def _build_name_terms(file_name: str, *aliases: str) -> list[str]:
    """Return the `EXACT_NAME` terms for normalized names. A title counts as an alias."""
    return [
        schema.FILE_NAME + file_name,
        *(schema.ALIAS + alias for alias in aliases),
        *(schema.NAME_WORDS + " ".join(extract_query_terms(name)) for name in (file_name, *aliases)),
    ]


def _get_record_flags(note: Note) -> list[str]:
    if EVENT_KEY in note.properties:
        return [schema.RECORD_CHANGE, schema.HIDDEN]
    if ID_KEY not in note.properties:
        is_damaged_record = note.problems and f"\n{ID_KEY}:" in note.text[:_RECORD_ID_SEARCH_LENGTH]
        return [schema.RECORD, schema.RECORD_CHANGE] if is_damaged_record else []
    record = read_record(note.path, note.properties)
    flags = [schema.RECORD, schema.RECORD_ID + record.id, schema.RECORD_SCOPE + record.scope]
    flags += (schema.RECORD_PROJECT + key for key in record.project_keys)
    if record.supersedes or record.expires or record.error:
        flags.append(schema.RECORD_CHANGE)
    return flags


def _exclude_generated(note: Note, user_text: str) -> Note:
    """Return only what the user added to a generated file. Generated lines are empty in `user_text`."""
    if not is_note(note.path):
        return parse_note(note.path, Canvas.parse_json(note.text).exclude_generated().text)
    user_lines = {number for number, line in enumerate(user_text.split("\n"), 1) if line}
    return note._replace(
        properties={},
        tags=[tag for tag in note.tags if tag.line in user_lines],
        headings=[heading for heading in note.headings if heading.line in user_lines],
        blocks=[block for block in note.blocks if block.first_line in user_lines],
        links=[link for link in note.links if link.line in user_lines],
    )
