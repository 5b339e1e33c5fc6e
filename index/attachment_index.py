"""The index of attachment text. It is separate from the note index, so only search and recall pay for it."""

from index.attachment_text import AttachmentStates, read_attachment_text
from index.engine.schema import Document
from index.engine.segment import PackedSegment, collect_signatures
from index.engine.store import IndexStore
from vault.progress import Progress
from vault.root import Vault

_STORE_NAME = "attachment-index"


def refresh_attachment_index(
    vault: Vault, states: AttachmentStates, progress: Progress
) -> list[PackedSegment]:
    """Return segments with the attachments whose text is cached, according to `states`."""
    signatures = dict(states.index_signatures)
    for path in (*states.pending, *states.failed):
        del signatures[path]
    store = IndexStore(vault, _STORE_NAME)
    segments = store.open_segments()
    indexed = collect_signatures(segments)
    if indexed == signatures:
        return segments
    from index.engine.update import DocumentSource, update_segments

    stale_count = sum(indexed.get(path) != signature for path, signature in signatures.items())
    source = DocumentSource(_read_document, _get_text_length)
    return update_segments(vault, store, signatures, stale_count, progress, full=False, source=source)


def _read_document(vault: Vault, path: str, signature: int) -> Document:
    from index.engine.attachment_documents import build_attachment_document, join_pages
    from vault.storage.scan import UNTRUSTED_SIGNATURE

    text = read_attachment_text(vault, path)
    if not text.pages:  # the file or its cache entry changed after `signature` was computed
        signature = UNTRUSTED_SIGNATURE
    return build_attachment_document(path, signature, join_pages(text.pages), text.digest)


def _get_text_length(vault: Vault, path: str, signature: int) -> int:
    return sum(len(page.text) for page in read_attachment_text(vault, path).pages)
