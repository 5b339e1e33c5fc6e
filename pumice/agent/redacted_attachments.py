"""The attachment text that an agent gets: none of a private file, and no reference to a private file."""

import re
from collections.abc import Callable
from functools import cache

from index.attachment_text import AttachmentText
from index.engine import schema
from index.engine.attachment_documents import PagedText, build_attachment_document
from index.engine.schema import Document
from index.engine.segment import PackedSegment
from index.engine.update import build_memory_segments
from index.snapshot import Snapshot
from vault.links.references import find_unparsed_targets
from vault.privacy.masking import mask_private_references
from vault.root import Vault

_MARKDOWN_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


class AttachmentRedactor:
    """Applies the rules of one redacted view."""

    def __init__(
        self, is_visible: Callable[[str], bool], is_private_target: Callable[[str, str], bool] | None
    ) -> None:
        """
        Args:
            is_visible: Returns whether an agent may read the attachment at a path.
            is_private_target: Takes a link target and the path of its source. None if no file is private.
        """
        self.is_visible = cache(is_visible)
        self._is_private_target = is_private_target
        self._masked: tuple[dict[str, int], list[PackedSegment]] | None = None  # with the signatures

    def redact_snapshot(self, snapshot: Snapshot, signatures: dict[str, int]) -> Snapshot:
        """Return `snapshot` without the private attachments, and with the others reindexed if they need masking.

        `signatures` are those of the attachment index, and serve as a cache key.
        """
        docs = snapshot.get_flagged(schema.EXTRACTED)
        private_docs = {doc for doc in docs if not self.is_visible(snapshot.paths[doc])}
        if self._masked is None or self._masked[0] != signatures:
            self._masked = signatures, self._build_masked_segments(snapshot, docs - private_docs)
        _, segments = self._masked
        return snapshot.exclude_documents(private_docs).add_overlay(segments, snapshot.vault)

    def _build_masked_segments(self, snapshot: Snapshot, docs: set[int]) -> list[PackedSegment]:
        masked_by_path = {}
        if self._is_private_target:
            for doc in docs:
                path, text = snapshot.paths[doc], snapshot.read_text(doc)
                if (masked_text := self._mask_text(path, text)) != text:
                    masked_by_path[path] = masked_text, snapshot.get_attachment_info(doc)

        def read_masked_document(vault: Vault, path: str, signature: int) -> Document:
            text, (digest, page_starts) = masked_by_path[path]
            return build_attachment_document(path, signature, PagedText(text, page_starts), digest)

        return build_memory_segments(snapshot.vault, masked_by_path, read_masked_document)

    def mask_pages(self, path: str, text: AttachmentText) -> AttachmentText:
        pages = tuple(page._replace(text=self._mask_text(path, page.text)) for page in text.pages)
        return text._replace(pages=pages)

    def _mask_text(self, path: str, text: str) -> str:
        """Mask the private references in `text`, including those that the converter escaped. Lines are preserved."""
        is_private_target = self._is_private_target
        if is_private_target is None:
            return text

        def is_private(target: str) -> bool:
            return is_private_target(target, path)

        note_path = f"{path}.md"  # references are found by file extension
        unescaped = _MARKDOWN_ESCAPE.sub(r"\1", text)
        if not any(map(is_private, find_unparsed_targets(note_path, unescaped))):
            return text
        masked = mask_private_references(note_path, unescaped, is_private)
        versions = zip(text.split("\n"), unescaped.split("\n"), masked.split("\n"), strict=True)
        return "\n".join(
            line if masked_line == unescaped_line else masked_line
            for line, unescaped_line, masked_line in versions
        )
