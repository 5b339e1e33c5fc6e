"""The per-file metadata that the gate evaluates. It is read from the file, never from the index."""

import re
from typing import Any, NamedTuple

from share.blobs import compute_blob_id
from vault.markdown.generated import (
    GENERATED_YAML_MARKER,
    extract_user_text,
    find_region,
    is_generated,
    render_region,
)
from vault.paths import ATTACHMENTS, CANVAS, SUPPORTED, get_extension, is_note
from vault.root import MAX_NOTE_BYTES, decode_lossless, encode_lossless

MAX_RECORD_BYTES = 500_000

# An extension at the end of a link target. It also matches other text, which only costs a needless parse.
_LINKED_EXTENSION = re.compile(r"""\.([\w-]{1,20}+)(?=[\]|#)>"'?\\]| +["'(|\])]|[ \r]*$)""", re.M)


class FileMetadata(NamedTuple):
    """`MetadataCache` stores this as a plain tuple: raise its `FORMAT` when adding or reordering fields."""

    blob: str = ""  # the blob ID after `strip_generated_content`; empty if the file was not read
    properties: dict[str, Any] = {}  # noqa: RUF012
    parse_error: str = ""  # why the frontmatter or the canvas JSON is invalid
    secrets: tuple[tuple[str, int, str], ...] = ()  # the rule, line and fingerprint of each finding
    is_fully_generated: bool = False  # generated, with no content added by the user
    read_error: str = ""
    linked_extensions: tuple[str, ...] = ()  # a superset of the unsupported file types that it links to


class _ParseResult(NamedTuple):
    properties: dict[str, Any]
    error: str = ""
    is_fully_generated: bool = False


def get_size_error(size: int, *, is_record: bool) -> str:
    """Return why a teammate's Pumice would reject a note of `size` bytes, or an empty string."""
    limit, noun = (MAX_RECORD_BYTES, "record") if is_record else (MAX_NOTE_BYTES, "note")
    return f"it is over the limit of {limit:,} bytes for a shared {noun}" if size > limit else ""


def extract_metadata(path: str, data: bytes) -> FileMetadata:
    if get_extension(path) in ATTACHMENTS:
        secrets = _scan_secrets(decode_lossless(data)) if get_extension(path) == "svg" else ()
        return FileMetadata(compute_blob_id(data), secrets=secrets)
    text = decode_lossless(data)
    parsed = _parse_file(path, text)
    if is_generated(parsed.properties):
        data = _remove_generated_region(path, text)
        text = decode_lossless(data)
    return FileMetadata(
        compute_blob_id(data),
        parsed.properties,
        parsed.error,
        _scan_secrets(text),
        parsed.is_fully_generated,
        linked_extensions=_find_linked_extensions(path, text),
    )


def strip_generated_content(path: str, data: bytes) -> bytes:
    """Return `data` without its generated region, which lists private notes. Other files are returned unchanged."""
    if b"pumice" not in data or b"generated" not in data or get_extension(path) in ATTACHMENTS:
        return data
    text = decode_lossless(data)
    if is_generated(_parse_file(path, text).properties):
        return _remove_generated_region(path, text)
    return data


def _scan_secrets(text: str) -> tuple[tuple[str, int, str], ...]:
    from vault.privacy.secrets import find_secrets

    return tuple((secret.rule, secret.line, secret.fingerprint) for secret in find_secrets(text))


def _find_linked_extensions(path: str, text: str) -> tuple[str, ...]:
    if get_extension(path) not in SUPPORTED:
        return ()
    return tuple(set(map(str.lower, _LINKED_EXTENSION.findall(text))) - SUPPORTED)


def _parse_file(path: str, text: str) -> _ParseResult:
    if is_note(path):
        return _parse_note(text)
    if get_extension(path) == CANVAS:
        return _parse_canvas(text)
    if text.startswith(GENERATED_YAML_MARKER):
        return _ParseResult({"generated": "pumice"}, is_fully_generated=True)
    return _ParseResult({})


def _parse_note(text: str) -> _ParseResult:
    from vault.markdown.frontmatter import has_misplaced_frontmatter, parse_frontmatter

    frontmatter = parse_frontmatter(text)
    error = frontmatter.problem.message if frontmatter.problem else ""
    if not frontmatter.is_present and has_misplaced_frontmatter(text):
        error = "the frontmatter does not start on line 1, or is not closed"
    is_fully_generated = (
        is_generated(frontmatter.properties)
        and not extract_user_text(text[frontmatter.body_start :], 1).strip()
    )
    return _ParseResult(frontmatter.properties, error, is_fully_generated)


def _parse_canvas(text: str) -> _ParseResult:
    from vault.markdown.canvas import Canvas

    try:
        canvas = Canvas.parse_json(text)
    except ValueError:
        return _ParseResult({}, "it is not a valid canvas")
    properties = {"generated": canvas.data.get("generated")}
    is_fully_generated = is_generated(properties) and canvas.exclude_generated().is_empty
    return _ParseResult(properties, is_fully_generated=is_fully_generated)


def _remove_generated_region(path: str, text: str) -> bytes:
    if get_extension(path) == CANVAS:
        from vault.markdown.canvas import Canvas

        user_items = Canvas.parse_json(text).exclude_generated().data
        # The escaping is part of the blob ID, which must be equal on machines with different Pumice versions.
        text = Canvas({"generated": "pumice", **user_items}).format_json(ensure_ascii=True)
    elif match := find_region(text):
        text = text[: match.start()] + render_region("") + text[match.end() :]
    return encode_lossless(text)
