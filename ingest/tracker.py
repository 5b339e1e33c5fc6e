"""Decide whether a source must be ingested. These functions do no I/O."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ingest.model import Cause, IngestOptions, Outcome
from ingest.source_index import IngestedNote, find_updatable_note

_MIN_COMMIT_PREFIX_LENGTH = 7
_DURATION = re.compile(r"\d{1,6}(:\d\d){0,2}(\.\d+)?s?")


class Decision(NamedTuple):
    outcome: Outcome
    cause: Cause
    reason: str
    cached_version: str | None = None  # the version in the vault
    current_version: str | None = None
    notes: Sequence[str] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "decision": self.outcome.value,
            "reason": self.reason,
            "cached": self.cached_version,
            "current": self.current_version,
            "notes": list(self.notes),
        }


def decide_before_probe(notes: Sequence[IngestedNote], options: IngestOptions) -> Decision | None:
    """Skip a source whose `notes` all lack a version, such as a clipped page. Return None if a probe is needed."""
    own_note = find_updatable_note(notes)
    if options.refresh or own_note is None or any(note.version for note in notes):
        return None
    reason = "the vault has a note of it, clipped or written elsewhere"
    return Decision(Outcome.SKIPPED, Cause.EXTERNAL_NOTE, reason, notes=[own_note.path])


def decide_after_probe(
    notes: Sequence[IngestedNote],
    current_version: str,
    options: IngestOptions,
    *,
    is_commit_id: bool = False,
    has_all_notes: bool = True,
) -> Decision:
    """Compare `current_version` with the versions of the source's `notes`."""
    if not notes:
        return Decision(Outcome.ANALYZE, Cause.NEW, "new", current_version=current_version)
    current_note = next(
        (
            note
            for note in notes
            if _is_same_version(note.version, current_version, is_commit_id=is_commit_id)
        ),
        None,
    )
    note = current_note or notes[0]
    if options.refresh:
        outcome, cause, reason = Outcome.ANALYZE, Cause.REFRESH_REQUESTED, "--refresh was given"
    elif current_note is None:
        outcome = Outcome.STALE if options.stale_ok else Outcome.ANALYZE
        cause = Cause.CHANGED
        reason = _describe_change(note, current_version, options, is_commit_id=is_commit_id)
    elif note.is_from_teammate or note.is_manual:
        author = "a teammate has published" if note.is_from_teammate else "you have written"
        outcome, cause = Outcome.SKIPPED, Cause.EXTERNAL_NOTE
        reason = f"{author} a note of this version; --refresh ingests it anyway"
    elif not has_all_notes:
        outcome, cause, reason = Outcome.ANALYZE, Cause.NOTES_MISSING, "some of its notes are missing"
    else:
        outcome, cause, reason = Outcome.SKIPPED, Cause.UNCHANGED, "unchanged"
    return Decision(outcome, cause, reason, note.version or None, current_version, [note.path])


def decide_after_error(notes: Sequence[IngestedNote], error_message: str, options: IngestOptions) -> Decision:
    """Decide for a source whose probe failed. Only `--stale-ok` with an existing note accepts that."""
    outcome, cause, reason = Outcome.ANALYZE, Cause.PROBE_FAILED, f"unresolvable: {error_message}"
    if not notes:
        return Decision(outcome, cause, reason)
    if options.refresh:
        cause, reason = Cause.REFRESH_REQUESTED, "--refresh was given"
    elif options.stale_ok:
        outcome = Outcome.STALE
    return Decision(outcome, cause, reason, cached_version=notes[0].version or None, notes=[notes[0].path])


def normalize_video_version(duration_or_hash: str) -> str:
    """Convert a duration to seconds, so that `12:34`, `754s` and `754` are equal. Return a hash as it is."""
    text = duration_or_hash.strip()
    if not _DURATION.fullmatch(text):
        return text
    seconds = 0
    for part in text.removesuffix("s").partition(".")[0].split(":"):
        seconds = seconds * 60 + int(part)
    return str(seconds)


def _is_same_version(first: str, second: str, *, is_commit_id: bool) -> bool:
    """Compare case-insensitively. A commit ID also equals its abbreviation."""
    shorter, longer = sorted((first.lower(), second.lower()), key=len)
    if is_commit_id and len(shorter) >= _MIN_COMMIT_PREFIX_LENGTH:
        return longer.startswith(shorter)
    return shorter == longer


def _describe_change(
    note: IngestedNote, current_version: str, options: IngestOptions, *, is_commit_id: bool
) -> str:
    date = note.get_text("ingested")[:10] or "an unknown date"
    if not is_commit_id:
        return f"changed since {date}"
    cached_commit = f"the vault has {note.version[:12]} from {date}"
    if options.sha:
        return f"{cached_commit}, not {current_version[:12]}"
    return f"the repo has moved on: {cached_commit}, and HEAD is {current_version[:12]}"
