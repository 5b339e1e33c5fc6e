"""Finding the files that the allowlist excludes from a two-way destination, and the notes that link to them."""

from collections.abc import Collection

from share.gate.evaluator import ShareGate
from share.gate.rules import NOT_ALLOWLISTED_REASON
from share.local_config import SELF
from vault.links.resolver import Resolver
from vault.paths import get_extension
from vault.root import decode_lossless


def list_excluded_files(gate: ShareGate) -> list[str]:
    """Return the files that would be synced if the allowlist matched them."""
    return sorted(
        path
        for path, metadata in gate.files.items()
        if not metadata.blob and gate.get_reasons(path, SELF) == [NOT_ALLOWLISTED_REASON]
    )


def find_linked_files(gate: ShareGate, paths: Collection[str]) -> list[str]:
    """Return those of `paths` that a synced note or canvas links to."""
    extensions = set(map(get_extension, paths))
    if not extensions:
        return []
    source_paths = [
        path
        for path, metadata in gate.files.items()
        if not extensions.isdisjoint(metadata.linked_extensions) and not gate.get_reasons(path, SELF)
    ]
    if not source_paths:
        return []
    from vault.links.references import find_references

    resolver = Resolver(gate.files)
    targets = {
        resolver.resolve_target(reference.target, path)
        for path in source_paths
        for reference in find_references(path, decode_lossless(gate.read_outgoing_bytes(path)))
        if not reference.in_code
    }
    return [path for path in paths if path in targets]


def build_extension_pattern(path: str) -> str:
    """Return the allowlist pattern for the extension of `path`."""
    return f"*.{get_extension(path)}"
