"""Resolve symbolic links within the tree of a commit. The file system is never read."""

from collections.abc import Mapping

_MAX_SYMLINK_DEPTH = 40


def resolve_symlink(path: str, targets_by_path: Mapping[str, str]) -> str | None:
    """Return `path` with the symlinks of `targets_by_path` resolved, or None if it loops or leaves the tree."""
    resolved_parts: list[str] = []
    remaining_parts = path.split("/")[::-1]
    symlink_count = 0
    while remaining_parts:
        part = remaining_parts.pop()
        if part == "..":
            if not resolved_parts:
                return None
            resolved_parts.pop()
        elif (target := targets_by_path.get("/".join([*resolved_parts, part]))) is not None:
            symlink_count += 1
            if target.startswith("/") or symlink_count > _MAX_SYMLINK_DEPTH:
                return None
            remaining_parts += target.split("/")[::-1]
        elif part not in ("", "."):
            resolved_parts.append(part)
    return "/".join(resolved_parts)
