"""A YouTube video's captions. Its version is its length in seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from xml.etree.ElementTree import ParseError

import requests
import youtube_transcript_api as youtube

from ingest.errors import NetworkError, SourceError
from ingest.formats.captions import Cue, transcript_markdown
from ingest.hashing import hash_content
from ingest.job import Job
from ingest.model import Content, Draft, Probe
from ingest.tracker import video_version
from vault.urls import parse_video_id

_FALLBACK = "Download the subtitles with yt-dlp or a browser and ingest that file"
_REFUSALS = {
    youtube.TranscriptsDisabled: "the video has no captions",
    youtube.NoTranscriptFound: "the video has no captions",
    youtube.VideoUnavailable: "the video is unavailable",
    youtube.AgeRestricted: f"the video is age-restricted. {_FALLBACK}",
    youtube.VideoUnplayable: "the video is private, or cannot be played from here",
}


class Session(requests.Session):
    """Adds the time limit that the library lacks, and keeps the video's details, which it discards."""

    timeout = 15.0
    details: dict[str, Any]

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        response = super().request(*arguments, **{**options, "timeout": self.timeout})
        if "/youtubei/v1/player" in response.url and response.ok:
            self.details = response.json().get("videoDetails") or {}
        return response


def probe(job: Job) -> Probe:
    video = parse_video_id(job.source)
    if video is None:
        raise SourceError(
            "it is not the address of one video; a playlist or channel has to be given video by video"
        )
    session = Session()
    session.timeout, session.details = job.request.timeout, {}

    @cache
    def tracks() -> list[Any]:
        with _explained():
            return list(youtube.YouTubeTranscriptApi(http_client=session).list(video))

    @cache
    def content() -> Content:
        track = _best_track(tracks())
        with _explained():
            cues = [Cue(piece.start, piece.start + piece.duration, "", piece.text) for piece in track.fetch()]
        details = session.details
        properties = {
            "author": details.get("author"),
            "description": details.get("shortDescription"),
            "language": track.language_code,
        }
        notices = ["the captions were made by speech recognition"] if track.is_generated else []
        title = str(details.get("title") or f"YouTube {video}")
        return Content(title, transcript_markdown(cues, job.source), "transcript", properties, notices)

    version = video_version(job.request.duration_or_hash)
    if not version:
        tracks()
        version = str(session.details.get("lengthSeconds") or hash_content(content()))
    return Probe(version, lambda: Draft(content()))


def _best_track(tracks: list[Any]) -> Any:
    """In the language spoken, which is that of the automatic track, and written by a person if possible."""
    if not tracks:
        raise SourceError("the video has no captions")
    spoken = next((track.language_code for track in tracks if track.is_generated), "en")[:2]
    return min(tracks, key=lambda track: (track.language_code[:2] != spoken, track.is_generated))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (youtube.RequestBlocked, youtube.PoTokenRequired, ParseError) as error:
        # An empty caption file is also how YouTube turns a program away.
        raise NetworkError(f"YouTube is blocking requests from this address. {_FALLBACK}") from error
    except Exception as error:  # the library checks no answer's shape, so a changed one raises anything
        if type(error) in _REFUSALS:
            raise SourceError(_REFUSALS[type(error)]) from error
        raise NetworkError(
            f"YouTube cannot be reached or understood ({type(error).__name__}). {_FALLBACK}"
        ) from error
