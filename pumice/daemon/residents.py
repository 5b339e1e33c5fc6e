"""Keeps the snapshots of the most recently used vaults in the daemon."""

from pathlib import Path

from index.refresh import resident_indexes
from index.resident.resident_index import ResidentIndex
from vault.root import Vault

MAX_RESIDENT_VAULTS = 4


class ResidentVaults:
    def __init__(self) -> None:
        self._indexes: dict[Path, ResidentIndex] = {}  # least recently used first

    def register_vault(self, vault: Vault) -> None:
        """Serve every reader of `vault` in this process from a resident index."""
        index = self._indexes.pop(vault.root, None) or ResidentIndex()
        resident_indexes[vault.root] = self._indexes[vault.root] = index
        if len(self._indexes) > MAX_RESIDENT_VAULTS:
            oldest_root = next(iter(self._indexes))
            self._indexes.pop(oldest_root).close()
            del resident_indexes[oldest_root]
