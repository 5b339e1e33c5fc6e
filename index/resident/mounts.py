"""Deciding from the Linux mount table whether inotify reports every write under a directory."""

import os
import re

# On a network or FUSE file system, a write by another machine or by the server process raises no event.
_LOCAL_FILE_SYSTEMS = frozenset(
    {"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}
)
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")


def read_mount_table() -> bytes:
    with open("/proc/self/mounts", "rb") as stream:
        return stream.read()


def is_local_tree(mount_table: bytes, directory: str) -> bool:
    """Return True if `directory`, a real path, and every mount point under it are on local file systems."""
    type_by_mount_point = {}  # a later mount hides an earlier one at the same mount point
    for line in mount_table.splitlines():
        _, escaped_path, file_system, *_ = line.split(b" ")
        path = _OCTAL_ESCAPE.sub(lambda match: bytes([int(match[1], 8)]), escaped_path)
        type_by_mount_point[os.path.join(os.fsdecode(path), "")] = os.fsdecode(file_system)
    prefix = os.path.join(directory, "")
    enclosing = max(filter(prefix.startswith, type_by_mount_point), key=len, default=None)
    return enclosing is not None and all(
        file_system in _LOCAL_FILE_SYSTEMS
        for mount_point, file_system in type_by_mount_point.items()
        if mount_point == enclosing or mount_point.startswith(prefix)
    )
