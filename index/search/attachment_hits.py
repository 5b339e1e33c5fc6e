"""Relating the attachments among the matches to notes: those ingested from them, and those that embed them."""

from collections.abc import Iterator
from urllib.parse import unquote

from index.engine import schema
from index.snapshot import Snapshot
from vault.links.resolver import Resolver
from vault.model import get_list_property
from vault.paths import get_name, get_path_key, has_text, normalize_nfc

_PATH_KEYS = ("source_file", "source")
_DIGEST_KEYS = ("source_version", "source_hash")
_DIGEST_LENGTH = 20  # the hexadecimal digits of the SHA-256 that ingest stores


class AttachmentLinks:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._docs = snapshot.get_flagged(schema.EXTRACTED)
        # A link may resolve to an attachment without text, so those are candidates too.
        docs = self._docs | snapshot.get_flagged(schema.ATTACHMENT)
        self._resolver = Resolver(snapshot.paths[doc] for doc in docs)

    def merge_duplicates(self, scores: dict[int, float]) -> None:
        """Remove from `scores` each attachment whose ingested note is in `scores`. The note gets the higher score.

        An attachment remains if only it matches, as it does when it changed after it was ingested.
        """
        snapshot = self._snapshot
        source_docs = set().union(
            *(snapshot.get_postings(schema.PROPERTY_KEY, key) for key in (*_PATH_KEYS, *_DIGEST_KEYS))
        )
        # A memory record only cites its source.
        note_docs = (source_docs & scores.keys()) - snapshot.get_flagged(schema.RECORD)
        if not note_docs:
            return
        docs_by_identity: dict[str, list[int]] = {}
        for doc in self._docs & scores.keys():
            for identity in (snapshot.paths[doc], snapshot.get_attachment_info(doc).digest[:_DIGEST_LENGTH]):
                docs_by_identity.setdefault(identity, []).append(doc)
        duplicates = set()
        for note_doc in note_docs:
            for identity in filter(None, self._iter_source_identities(note_doc)):
                for doc in docs_by_identity.get(identity, ()):
                    scores[note_doc] = max(scores[note_doc], scores[doc])
                    duplicates.add(doc)
        for doc in duplicates:
            del scores[doc]

    def find_embedding_notes(self, doc: int) -> list[str]:
        """Return the sorted paths of the searchable notes and canvases that embed the attachment `doc`."""
        snapshot = self._snapshot
        path = snapshot.paths[doc]
        candidates = snapshot.get_postings(schema.LINKED, get_path_key(get_name(path)))
        return sorted(
            snapshot.paths[source]
            for source in candidates.keys() & snapshot.searchable_docs
            if any(
                link.embed and self._resolver.resolve_target(link.target, snapshot.paths[source]) == path
                for link in snapshot.get_links(source)
                if link.target
            )
        )

    def _iter_source_identities(self, note_doc: int) -> Iterator[str | None]:
        """Yield the content digests and the vault paths that the properties of `note_doc` name as its source."""
        snapshot = self._snapshot
        properties = snapshot.get_properties(note_doc)
        for key in _DIGEST_KEYS:
            yield from get_list_property(properties, key)
        root_prefix = normalize_nfc(snapshot.vault.root.as_posix()).lstrip("/") + "/"
        for key in _PATH_KEYS:
            for value in get_list_property(properties, key):
                target = _parse_source_target(value)
                if (absolute_path := target.lstrip("/")).startswith(root_prefix):
                    yield absolute_path.removeprefix(root_prefix)
                elif target and not has_text(target):
                    yield self._resolver.resolve_target(target, snapshot.paths[note_doc])


def _parse_source_target(value: str) -> str:
    """Return the path in `value`: a wikilink, a Markdown link, a `file:` URI or a plain path."""
    value = value.strip().removeprefix("!")
    if value.startswith("[[") and value.endswith("]]"):
        value = value[2:-2].partition("|")[0].partition("#")[0]
    elif value.startswith("[") and value.endswith(")"):
        value = unquote(value[:-1].partition("](")[2].strip("<>").partition("#")[0])
    elif value.startswith("file://"):
        value = unquote(value)
    return normalize_nfc(value.removeprefix("file://").replace("\\", "/"))
