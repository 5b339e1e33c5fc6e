"""Write a draft to the vault as new or updated notes."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from index.locks import acquire_lock
from index.refresh import load_snapshot
from index.snapshot import Snapshot
from ingest.fetch_cache import EntryKind, FetchCache
from ingest.hashing import hash_body, hash_content
from ingest.limits import check_note_data
from ingest.model import ChildPage, Content, Draft, Image, IngestOptions
from ingest.note_merge import GeneratedNote, find_prefix_by_hash, merge_note
from ingest.note_paths import PathAllocator
from ingest.source_index import CONFLICT_KEY, NOTE_FORMAT, IngestedNote, SourceIndex, find_updatable_note
from ingest.updates.reconversion import is_reconversion
from vault.errors import OperationError
from vault.links.formatter import LinkFormatter
from vault.links.resolver import Resolver
from vault.markdown.edits import set_properties
from vault.markdown.escape import WORD_JOINER, encode_link_path, escape_line, strip_control_characters
from vault.markdown.frontmatter import parse_frontmatter, render_frontmatter
from vault.model import get_list_property, get_text_property, normalize_newlines
from vault.paths import decode_os_name, get_folder, get_name, get_stem, is_hidden, normalize_nfc
from vault.progress import Progress
from vault.root import decode_lossless, encode_lossless
from vault.storage.changes import Write, apply_change, apply_changes, generate_operation_id
from vault.urls import PARAMETER_HASH_KEY, get_source_key

_LOCK_TIMEOUT = 60  # seconds
_MAX_PROPERTY_LENGTH = 500
_CONFLICT_SUFFIX = " (new version)"

type Properties = Mapping[str, Any]


class WriteResult(NamedTuple):
    paths: list[str]  # the source's main note first
    notices: list[str]


class NoteWriter:
    """Writes the notes of one run. The journal records them as one operation."""

    def __init__(
        self, snapshot: Snapshot, source_index: SourceIndex, cache: FetchCache, progress: Progress
    ) -> None:
        self._snapshot = snapshot
        self._vault = snapshot.vault
        self._source_index = source_index
        self._cache = cache
        self._progress = progress
        self._allocator = PathAllocator(snapshot)
        self._operation_id = generate_operation_id()
        self._notices: list[str] = []  # of the current `write_draft` call

    def write_draft(
        self,
        draft: Draft,
        source_properties: Properties,
        find_existing_notes: Callable[[], list[IngestedNote]],
        options: IngestOptions,
        *,
        file_id: str | None = None,
        has_text_versions: bool = False,
    ) -> WriteResult:
        """Create or update the notes of `draft`. `source_properties` identify the source in its main note.

        `find_existing_notes` returns the main notes that may be updated, the preferred one first. It is called under
        the ingest lock, because a concurrent run may create one while this run fetches the source. `file_id`
        is None unless the source is a local file, whose path may now hold another document. With
        `has_text_versions`, a page that differs only by its converter is kept, unless `options.refresh` is set.
        """
        content = draft.content._replace(
            title=options.title or draft.content.title, type=options.note_type or draft.content.type
        )
        option_values = {"title": options.title, "type": options.note_type, "tags": options.tags}
        overrides = {name: value for name, value in option_values.items() if value}
        self._notices = []
        with acquire_lock(self._vault.state_directory / "ingest.lock", _LOCK_TIMEOUT) as is_acquired:
            if not is_acquired:
                raise OperationError(
                    f"Another ingest is still writing to this vault after {_LOCK_TIMEOUT} s. Try again when it ends."
                )
            self._refresh_snapshot()
            notes = find_existing_notes()
            note = notes[0] if notes else None
            needs_confirmation = False
            if notes and file_id is not None:
                version = source_properties["source_version"]
                note, needs_confirmation = self._select_file_note(notes, version, content.body, file_id)
                if note is None:
                    content = content._replace(always_private=True)
                    self._notices.append(
                        f"the file appears to be another document than {notes[0].path}; "
                        "that note is unchanged, and the new note is private"
                    )
            if draft.pages or draft.deleted_sources:
                paths = self._write_collection(
                    draft._replace(content=content),
                    source_properties,
                    note,
                    overrides,
                    keep_reconverted=has_text_versions and not options.refresh,
                )
            else:
                folder = self._allocator.choose_type_folder(content.type)
                path = note.path if note else self._allocator.choose_note_path(folder, content.title)
                if draft.images:
                    content = content._replace(body=self._save_images(content.body, draft.images, path))
                if file_id is not None:
                    source_properties = {
                        **source_properties,
                        **self.build_file_link(source_properties["source"], path),
                    }
                paths = [
                    self._write_note(
                        path,
                        content,
                        source_properties,
                        note,
                        overrides,
                        needs_confirmation=needs_confirmation,
                    )
                ]
        return WriteResult(paths, self._notices)

    def update_properties(self, path: str, changes: Properties) -> None:
        old_data = self._vault.read_bytes(path)
        self._save_note(path, encode_lossless(set_properties(decode_lossless(old_data), changes)), old_data)

    def is_reconversion(self, note: IngestedNote, content: Content) -> bool:
        """Return True if `note` has an outdated format, and `content` is a conversion of the same source text."""
        return note.has_outdated_format and is_reconversion(
            note, self._read_generated_body(note), content, self._cache
        )

    def save_file_id(self, source: str, version: str, file_id: str) -> None:
        """Record which file object had `version`, as evidence for a later update."""
        self._cache.save_entry(EntryKind.FILE_ID, f"{get_source_key(source)} {version}", file_id)

    def build_file_link(self, source: str, note_path: str) -> dict[str, str]:
        """Return the property that links to the local file `source`, or no property if it is outside the vault."""
        path = source.removeprefix(decode_os_name(self._vault.root.resolve().as_posix()) + "/")
        if path == source or is_hidden(path):
            return {}
        path = normalize_nfc(path)
        if path not in self._snapshot.signatures:  # Obsidian resolves no wikilink to this file type
            label = escape_line(get_name(path)).replace("]", ")")
            return {"source_file": f"[{label}]({self._vault.get_file(path).as_uri()})"}
        formatter = LinkFormatter(self._vault, Resolver(self._allocator.paths))
        return {"source_file": formatter.format_link(path, note_path)}

    def _select_file_note(
        self, notes: list[IngestedNote], version: str, body: str, file_id: str
    ) -> tuple[IngestedNote | None, bool]:
        """Return the one of `notes` that `body` is a version of, and whether the user must confirm that."""
        from ingest.updates.similarity import Candidate, FileRelation, UpdateAction, select_note_to_update

        candidates = []
        for note in notes:
            if note.version in (version, ""):  # a clipped note has no version, and is never overwritten
                return note, False
            old_id = self._cache.load_entry(
                EntryKind.FILE_ID, f"{_get_source_key(note.properties)} {note.version}"
            )
            relation = FileRelation.UNKNOWN
            if old_id and file_id:
                relation = FileRelation.SAME if old_id == file_id else FileRelation.REPLACED
            candidates.append(
                Candidate(note, self._read_generated_body(note), self._read_body(note), relation)
            )
        selected_note, action = select_note_to_update(candidates, body)
        return selected_note, action is UpdateAction.CONFIRM

    def _save_images(self, body: str, images: Mapping[str, Image], note_path: str) -> str:
        """Write `images` as attachments of the note at `note_path`, and return `body` with embeds of them."""
        from ingest.web.images import replace_image_urls

        paths_by_url = {
            url: self._allocator.choose_image_path(note_path, url, image) for url, image in images.items()
        }
        writes = {
            path: Write(path, images[url].data, expected=None)
            for url, path in paths_by_url.items()
            if not self._vault.get_file(path).exists()
        }
        apply_changes(
            self._vault, writes.values(), "ingest", operation_id=self._operation_id
        ).raise_on_conflict()
        resolver, link_format = Resolver(self._allocator.paths), self._vault.obsidian.link_format
        targets_by_url = {
            url: encode_link_path(resolver.format_target(path, note_path, link_format))
            for url, path in paths_by_url.items()
        }
        return replace_image_urls(body, targets_by_url)

    def _read_body(self, note: IngestedNote) -> str:
        text = decode_lossless(self._vault.read_bytes(note.path))
        return normalize_newlines(text[parse_frontmatter(text).body_start :])

    def _read_generated_body(self, note: IngestedNote) -> str:
        """Return the body of `note` without the user's edits if that can be recovered, and otherwise with them."""
        body_hash = note.get_text("ingest_hash")
        if base := self._load_merge_base(note.properties, body_hash):
            return base.body
        body = self._read_body(note)
        return find_prefix_by_hash(body, body_hash) or body

    def _refresh_snapshot(self) -> None:
        """Reload the vault's notes and paths, unless this run was the last to write."""
        if self._cache.load_entry(EntryKind.LAST_WRITER, "") == self._operation_id:
            return
        snapshot = load_snapshot(self._vault, previous=self._snapshot)
        if snapshot is not self._snapshot:
            self._snapshot = snapshot
            self._source_index.load_notes(snapshot)
            self._allocator = PathAllocator(snapshot)
        self._cache.save_entry(EntryKind.LAST_WRITER, "", self._operation_id)

    def _write_collection(
        self,
        draft: Draft,
        source_properties: Properties,
        overview: IngestedNote | None,
        overrides: Properties,
        *,
        keep_reconverted: bool,
    ) -> list[str]:
        """Write the child pages and the overview of a site or repo, and return the changed paths."""
        from ingest.crosslinks import REPO_BASE_URL, CrossLinker

        root_source = source_properties["source"]
        overview_path = overview.path if overview else self._choose_overview_path(draft.content, root_source)
        notes_by_source = {page.source: self._find_page_note(page.source) for page in draft.pages}
        paths_by_source = {REPO_BASE_URL: overview_path}
        for page in draft.pages:
            if note := notes_by_source[page.source]:
                paths_by_source[page.source] = note.path
            else:
                paths_by_source[page.source] = self._allocator.choose_note_path(
                    get_folder(overview_path), page.content.title, page.qualifier
                )
        linker = CrossLinker(
            [ChildPage(REPO_BASE_URL, draft.content, [REPO_BASE_URL]), *draft.pages],
            paths_by_source,
            LinkFormatter(self._vault, Resolver(self._allocator.paths)),
        )
        tags = overrides.get("tags") or (get_list_property(overview.properties, "tags") if overview else [])
        changed_paths = []
        with self._progress("Writing", len(draft.pages)) as advance:
            for page in draft.pages:
                note, path = notes_by_source[page.source], paths_by_source[page.source]
                content = page.content._replace(
                    type="docs", body=linker.rewrite_links(page.content.body, path)
                )
                is_kept = (
                    note
                    and keep_reconverted
                    and not note.get_text("source_gone")
                    and self.is_reconversion(note, page.content)
                )
                if note is None or (_needs_update(note, content.body) and not is_kept):
                    page_properties = {
                        "source": page.source,
                        "source_version": hash_content(page.content),
                        "source_root": root_source,
                    }
                    # A new page inherits the overview's tags. An existing page gets only those of `--tags`.
                    page_overrides = {"tags": tags} if tags and (note is None or "tags" in overrides) else {}
                    changed_paths.append(
                        self._write_note(path, content, page_properties, note, page_overrides)
                    )
                advance(1)
        for source in draft.deleted_sources:
            note = self._find_page_note(source)
            if note and not note.get_text("source_gone"):
                self.update_properties(note.path, {"source_gone": datetime.now().strftime("%Y-%m-%d")})
                self._notices.append(
                    f"{note.path} was deleted upstream; the note is kept and marked source_gone"
                )
                changed_paths.append(note.path)
        # The overview records the version. Write it last, so that an interrupted run is repeated.
        content = draft.content._replace(body=linker.rewrite_links(draft.content.body, overview_path))
        return [
            self._write_note(overview_path, content, source_properties, overview, overrides),
            *changed_paths,
        ]

    def _find_page_note(self, source: str) -> IngestedNote | None:
        return find_updatable_note(self._source_index.find_notes(source))

    def _choose_overview_path(self, content: Content, root_source: str) -> str:
        """Return a path next to the existing child notes of `root_source`, or in a new folder."""
        if child_notes := self._source_index.find_child_notes(root_source):
            folder = get_folder(child_notes[0].path)
        else:
            parent = self._allocator.choose_type_folder(content.type)
            folder = self._allocator.choose_subfolder(parent, content.title)
        return self._allocator.choose_note_path(folder, content.title, "overview")

    def _write_note(
        self,
        path: str,
        content: Content,
        source_properties: Properties,
        existing_note: IngestedNote | None,
        overrides: Properties,
        *,
        needs_confirmation: bool = False,
    ) -> str:
        """Create the note at `path`, or merge `content` into `existing_note`. Return the path written.

        After a merge conflict or with `needs_confirmation`, that is the path of a new note next to `existing_note`.
        """
        properties = self._build_properties(path, content, source_properties, overrides)
        source_key = _get_source_key(source_properties)
        conflict = None  # the `EntryKind.CONFLICT` value to save
        if existing_note is None:
            old_data, text = None, render_frontmatter(properties) + content.body
        else:
            old_data = self._vault.read_bytes(path)
            old_text = decode_lossless(old_data)
            old_hash = get_text_property(parse_frontmatter(old_text).properties, "ingest_hash")
            conflict = self._cache.load_entry(EntryKind.CONFLICT, source_key)
            note_hash, copy_hash = conflict or ("", "")
            # Deleting the conflict copy settles its version, which then is the merge base.
            is_settled = (
                conflict
                and note_hash == old_hash
                and not self._source_index.has_conflict_copy(existing_note, copy_hash)
            )
            base_hash = copy_hash if is_settled else old_hash
            new = GeneratedNote(properties, content.body)
            merged_text = merge_note(
                old_text, self._load_merge_base(existing_note.properties, base_hash), new, overrides
            )
            copy_reason = "has conflicting edits"
            if needs_confirmation:
                # The copy has the user's edits, so accepting it keeps them. Deleting it confirms nothing.
                if merged_text is not None:
                    new = new._replace(body=merged_text[parse_frontmatter(merged_text).body_start :])
                merged_text = conflict = None
                copy_reason = "may be of another document"
            elif existing_note.is_conflict_copy and copy_hash == old_hash:
                conflict = [note_hash, properties["ingest_hash"]]
            elif merged_text is None:
                conflict = [old_hash, properties["ingest_hash"]]
            elif conflict:
                conflict = []
            if merged_text is None:
                old_data = None
                path, text = self._prepare_conflict_copy(path, new, copy_reason)
            else:
                text = merged_text
        data = encode_lossless(text)
        check_note_data(data)
        # Omit the overrides from the base, so that later merges keep them as the user's edits.
        base_properties = {name: value for name, value in properties.items() if name not in overrides}
        self._cache.save_entry(
            EntryKind.MERGE_BASE,
            _get_merge_base_key(source_properties, properties["ingest_hash"]),
            GeneratedNote(base_properties, content.body).to_json(),
        )
        self._save_note(path, data, old_data)
        if conflict is not None:
            self._cache.save_entry(EntryKind.CONFLICT, source_key, conflict)
        return path

    def _build_properties(
        self, path: str, content: Content, source_properties: Properties, overrides: Properties
    ) -> dict[str, Any]:
        return {
            "title": _sanitize_property(content.title) or get_stem(path),
            "type": content.type,
            **{name: _sanitize_property(value) for name, value in content.properties.items() if value},
            **source_properties,
            "tags": list(overrides.get("tags") or [_build_default_tag(content.type)]),
            "share": "private" if content.always_private else self._vault.settings.share_default,
            "ingested": datetime.now().strftime("%Y-%m-%dT%H:%M:%S"),
            "ingest_hash": hash_body(content.body),
            "ingest_format": NOTE_FORMAT,
        }

    def _load_merge_base(self, source_properties: Properties, body_hash: str) -> GeneratedNote | None:
        entry = self._cache.load_entry(
            EntryKind.MERGE_BASE, _get_merge_base_key(source_properties, body_hash)
        )
        return GeneratedNote.from_json(entry) if entry else None

    def _prepare_conflict_copy(self, path: str, new: GeneratedNote, reason: str) -> tuple[str, str]:
        """Return the path and text of a separate note for `new`, which is not merged into `path` for `reason`."""
        title = get_stem(path).removesuffix(_CONFLICT_SUFFIX) + _CONFLICT_SUFFIX
        copy_path = self._allocator.choose_note_path(get_folder(path), title)
        self._notices.append(
            f"{path} {reason} and is unchanged; the new version is {copy_path}. "
            "`pumice resolve` compares them"
        )
        # The copy is private, because the user may have lowered the bracket of the original.
        properties = {**new.properties, "share": "private", CONFLICT_KEY: f"[[{path[: -len('.md')]}]]"}
        return copy_path, render_frontmatter(properties) + new.body

    def _save_note(self, path: str, data: bytes, old_data: bytes | None) -> None:
        change = Write(path, data, expected=old_data)
        apply_change(self._vault, change, "ingest", operation_id=self._operation_id)
        self._source_index.add_note(IngestedNote(path, parse_frontmatter(decode_lossless(data)).properties))


def _needs_update(note: IngestedNote, new_body: str) -> bool:
    if not note.version:
        return False  # a clipped page is never updated
    return note.get_text("ingest_hash") != hash_body(new_body) or bool(note.get_text("source_gone"))


def _get_source_key(source_properties: Properties) -> str:
    source = get_text_property(source_properties, "source_id") or get_text_property(
        source_properties, "source"
    )
    return get_source_key(source, get_text_property(source_properties, PARAMETER_HASH_KEY))


def _get_merge_base_key(source_properties: Properties, body_hash: str) -> str:
    return f"{_get_source_key(source_properties)} {body_hash}"


def _sanitize_property(value: Any) -> Any:
    """Reduce a string from a source to one line that is neither a link nor a Templater command."""
    if not isinstance(value, str):
        return value
    text = " ".join(strip_control_characters(value).split())[:_MAX_PROPERTY_LENGTH]
    text = text.replace("<%", f"<{WORD_JOINER}%")
    is_link = text.startswith("[") and text.endswith(("]]", ")"))
    return WORD_JOINER + text if is_link else text


def _build_default_tag(note_type: str) -> str:
    words = "".join(character if character.isalnum() else " " for character in note_type.lower()).split()
    return "source/" + ("-".join(words) or "note")
