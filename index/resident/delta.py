"""The change to a scan that a set of notifications stands for."""

from typing import NamedTuple

from vault.storage.scan import Scan


class ScanDelta(NamedTuple):
    paths: set[str]  # the files that may have been created, changed or deleted
    scan: Scan  # the current entries of `paths`
    has_same_paths: bool  # True if no file of any extension was created or deleted

    def apply_to_scan(self, scan: Scan) -> Scan:
        """Return a copy of `scan` with the entries of `paths` replaced."""
        signatures, documents = scan.signatures.copy(), scan.documents.copy()
        for path in self.paths:
            signatures.pop(path, None)
            documents.pop(path, None)
        signatures |= self.scan.signatures
        documents |= self.scan.documents
        return scan._replace(signatures=signatures, documents=documents)
