import json

import pytest
import requests

from ingest.hashing import hash_body
from ingest.sources import video

VIDEO_URL = "https://youtu.be/abcdefghijk?si=1"


def build_track(name, language_code, **fields):
    return {
        "baseUrl": f"https://www.youtube.com/{name}",
        "name": {"runs": [{"text": name}]},
        "languageCode": language_code,
        **fields,
    }


@pytest.fixture
def youtube(site, monkeypatch):
    class LoopbackAdapter(requests.adapters.HTTPAdapter):
        def send(self, request, **options):
            request.url = request.url.replace("https://www.youtube.com", site.url)
            assert request.url.startswith(site.url) and options["timeout"]
            return super().send(request, **options)

    class LoopbackSession(video.YouTubeSession):
        def __init__(self, timeout):
            super().__init__(timeout)
            self.trust_env = False
            self.mount("https://", LoopbackAdapter())

    def serve_player(handler):
        assert json.loads(handler.body)["videoId"] == "abcdefghijk"
        return 200, {}, json.dumps(site.player).encode()

    monkeypatch.setattr(video, "YouTubeSession", LoopbackSession)
    site.player = {
        "playabilityStatus": {"status": "OK"},
        "videoDetails": {"title": "Vulkane", "author": "Kanal", "lengthSeconds": "754"},
        "captions": {
            "playerCaptionsTracklistRenderer": {
                "captionTracks": [
                    build_track("en", "en"),
                    build_track("auto", "de", kind="asr"),
                    build_track("de", "de"),
                ]
            }
        },
    }
    site.pages |= {
        "/watch": '"INNERTUBE_API_KEY": "k"',
        "/youtubei/v1/player": serve_player,
        "/de": (
            200,
            {},
            b'<t><text start="1" dur="2">Hallo &amp;amp;</text><text start="3" dur="1">Gru</text><text start="3725" dur="1">Ende</text></t>',
        ),
    }
    return site


def test_video_becomes_paragraphs_with_timestamp_links(notes, youtube):
    note = notes.parse_note(notes.ingest(VIDEO_URL).notes[0])
    url = "https://www.youtube.com/watch?v=abcdefghijk"
    assert (note.path, note.properties["source"], note.properties["author"]) == (
        "Transcripts/Vulkane.md",
        url,
        "Kanal",
    )
    assert note.body == f"[00:01]({url}&t=1s) Hallo & Gru\n\n[1:02:05]({url}&t=3725s) Ende\n"
    assert notes.ingest(url + "&t=5").decision == "skipped_unchanged"
    assert "--duration-or-hash" in notes.run("changetrack", VIDEO_URL, code=2).stderr
    decisions = [
        notes.run_json("changetrack", VIDEO_URL, "--duration-or-hash", duration)["decision"]
        for duration in ("12:34", "755")
    ]
    assert decisions == ["skipped_unchanged", "analyze"]


def test_blocked_request_is_not_reported_as_missing_captions(notes, youtube):
    del youtube.player["captions"]
    assert "no captions" in notes.ingest(VIDEO_URL).error
    youtube.pages["/watch"] = (429, {}, b"")
    error = notes.ingest(VIDEO_URL).error
    assert "blocking" in error and "subtitles" in error and notes.read_files() == {}


@pytest.mark.parametrize(
    ("path", "response_body", "expected"),
    [
        ("/de", b"", "blocking"),
        ("/de", b"<t><text>no time</text></t>", "invalid response"),
        ("/youtubei/v1/player", b"<html>", "invalid response"),
        ("/youtubei/v1/player", b"{}", "invalid response"),
    ],
)
def test_invalid_response_suggests_a_subtitle_file(notes, youtube, path, response_body, expected):
    youtube.pages[path] = (200, {}, response_body)
    error = notes.ingest(VIDEO_URL).error
    assert expected in error and "subtitles" in error


def serve_captions(youtube, track_name, text):
    youtube.pages[f"/{track_name}"] = (200, {}, f'<t><text start="1" dur="2">{text}</text></t>'.encode())


def test_angle_brackets_are_kept_and_formatting_tags_are_removed(notes, youtube):
    serve_captions(
        youtube, "de", "&lt;i&gt;if&lt;/i&gt; a &amp;lt; b and c &amp;gt; d use List&lt;String&gt;"
    )
    note = notes.parse_note(notes.ingest(VIDEO_URL).notes[0])
    assert note.body.endswith(" if a < b and c > d use List&lt;String>\n")


@pytest.mark.parametrize("default_audio", [{"defaultCaptionTrackIndex": 2}, {"audioTrackId": "fr-FR.4"}])
def test_dubbed_video_uses_the_captions_of_the_default_audio_track(notes, youtube, default_audio):
    youtube.player["captions"]["playerCaptionsTracklistRenderer"] = {
        "captionTracks": [build_track(code, code, kind="asr") for code in ("ar", "en", "fr")],
        "audioTracks": [{"defaultCaptionTrackIndex": 0}, default_audio],
        "defaultAudioTrackIndex": 1,
    }
    serve_captions(youtube, "fr", "Bonjour")
    assert notes.parse_note(notes.ingest(VIDEO_URL).notes[0]).properties["language"] == "fr"


def test_corrected_captions_update_the_note(notes, youtube):
    notes.ingest(VIDEO_URL)
    for text in ("Hallo Welt", "Hallo, Welt"):
        serve_captions(youtube, "de", text)
        assert notes.parse_note(notes.ingest(VIDEO_URL).notes[0]).body.endswith(f" {text}\n")
        assert notes.ingest(VIDEO_URL).decision == "skipped_unchanged"
    youtube.pages["/watch"] = (500, {}, b"")
    decision = notes.run_json("changetrack", VIDEO_URL, "--duration-or-hash", "12:34")["decision"]
    assert decision == "skipped_unchanged"


def test_note_without_a_captions_hash_is_updated_only_after_a_correction(notes, youtube):
    url = "https://www.youtube.com/watch?v=abcdefghijk"
    body = f"[00:01]({url}&t=1s) use List\n"  # release 0.1.0 deleted `<String>`
    frontmatter = f"source: {url}\nsource_version: '754'\nlanguage: de\ningest_hash: '{hash_body(body)}'"
    notes.write({"Vulkane.md": f"---\n{frontmatter}\n---\n{body}"})
    serve_captions(youtube, "de", "use List&amp;lt;String&amp;gt;")
    assert notes.ingest(VIDEO_URL).decision == "skipped_unchanged"
    serve_captions(youtube, "de", "use Set")
    assert notes.ingest(VIDEO_URL).notes == ["Vulkane.md"]
    assert notes.parse_note("Vulkane.md").body.endswith(" use Set\n")
