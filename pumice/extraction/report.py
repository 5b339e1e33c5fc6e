"""The state of the attachment cache, as `reindex` and `doctor` report it."""

from typing import NamedTuple

from index.attachment_text import TextStatus, get_attachment_states, load_manifest
from vault.paths import is_document
from vault.root import Vault
from vault.storage.scan import Scan


class AttachmentReport(NamedTuple):
    ready_count: int
    pending: list[str]
    failed: dict[str, str]  # the reason for each document without text
    notices: dict[str, str]  # for each partly converted file, and each image in which OCR found no text


def build_report(vault: Vault, scan: Scan, notices_since_ns: int = 0) -> AttachmentReport:
    """Summarize the cache. Notices are limited to conversions after `notices_since_ns`, a `time.time_ns` value."""
    states = get_attachment_states(vault, scan)
    entries = load_manifest(vault)
    finished_paths = sorted(states.index_signatures.keys() & entries.keys() - set(states.pending))
    failed = {path: reason for path, reason in states.failed.items() if is_document(path)}
    return AttachmentReport(
        ready_count=sum(entries[path].status == TextStatus.READY for path in finished_paths),
        pending=states.pending,
        failed=failed,
        notices={
            path: entries[path].reason
            for path in finished_paths
            if entries[path].reason and path not in failed and entries[path].revision > notices_since_ns
        },
    )
