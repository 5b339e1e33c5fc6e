"""A local file. Its version is a hash of its bytes."""

import re
from pathlib import Path

from ingest.errors import SourceError
from ingest.formats.registry import Origin, convert_document
from ingest.hashing import compute_digest
from ingest.job import Job
from ingest.limits import MAX_SOURCE_BYTES, check_size
from ingest.model import Draft, Probe
from ingest.updates.file_id import read_file_id
from vault.paths import decode_os_name

# yt-dlp puts the video ID in the names of subtitle files: `Title [ID].en.vtt`.
_SUBTITLE_VIDEO_ID = re.compile(r"\[([\w-]{11})\](\.[\w-]+)?\.(vtt|srt)$", re.A)


def probe_source(job: Job) -> Probe:
    file = Path(job.location)
    if not file.is_file():
        raise SourceError("the path is not a regular file")
    try:
        check_size(file.stat().st_size, MAX_SOURCE_BYTES, "the file")
        data = file.read_bytes()
        file_id = read_file_id(file)
    except OSError as error:
        raise SourceError(f"the file cannot be read: {error.strerror}") from error
    origin = Origin(
        decode_os_name(file.name),
        _find_video_url(job, file),
        is_transcript=job.options.kind == "transcript",
        encoding=job.options.encoding,
        path=file,
        language=job.options.language,
    )
    version = compute_digest(data)
    return Probe(version, lambda: Draft(convert_document(data, origin)), data_hash=version, file_id=file_id)


def _find_video_url(job: Job, file: Path) -> str:
    """Return the URL that timestamps link to: from `--source`, the existing note, or the file name."""
    if job.options.video_url:
        return job.options.video_url
    if job.existing_notes and (stored_url := job.existing_notes[0].get_text("video")):
        return stored_url
    match = _SUBTITLE_VIDEO_ID.search(file.name)
    return f"https://www.youtube.com/watch?v={match[1]}" if match else ""
