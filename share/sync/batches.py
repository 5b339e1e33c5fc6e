"""Splitting a push plan into several commits, because hosts limit the size of one push."""

from collections.abc import Mapping
from dataclasses import replace

from share.remote_tree import get_tombstone_path
from share.sync.plans import PushPlan
from vault.paths import is_note

MAX_BATCH_BYTES = 50_000_000


def split_plan(
    plan: PushPlan, sizes: Mapping[str, int], max_bytes: int, member: str
) -> tuple[PushPlan, PushPlan]:
    """Return the next batch of `plan`, and the remainder, which may be empty.

    `sizes` has the size of each upload. The batch has every removal and retraction, and uploads of up to
    `max_bytes`; a larger file is sent alone. An upload of size 0 is never deferred. Notes precede attachments, so
    that an interrupted push leaves no attachment without its note. The largest file is last, so that
    its refusal defers no other.
    """
    batch_paths = set()
    total_bytes = 0
    for path in sorted(
        plan.uploads, key=lambda path: (sizes[path] > 0, not is_note(path), sizes[path], path)
    ):
        if total_bytes and total_bytes + sizes[path] > max_bytes:
            break
        batch_paths.add(path)
        total_bytes += sizes[path]
    remainder = PushPlan(
        uploads={path: data for path, data in plan.uploads.items() if path not in batch_paths}
    )
    # A tombstone is deleted by the commit that restores its file.
    for path in remainder.uploads if None in plan.control_files.values() else ():
        tombstone_path = get_tombstone_path(path, member)
        if plan.control_files.get(tombstone_path, b"") is None:
            remainder.control_files[tombstone_path] = None
    batch = replace(
        plan,
        uploads={path: data for path, data in plan.uploads.items() if path in batch_paths},
        control_files={
            path: data for path, data in plan.control_files.items() if path not in remainder.control_files
        },
    )
    return batch, remainder
