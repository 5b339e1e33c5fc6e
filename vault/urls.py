"""Normalization of source URLs, which decides whether two notes have the same source."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit, urlunsplit

from vault.model import get_text_property

_TRACKING_PARAMETER = re.compile(
    r"utm_\w+|mc_[ce]id|_hs\w+|_ga|_gl|mkt_tok|ref_src|vero_\w+|igsh(id)?|(fb|g|d|ms|y|tw|tt)clid|[gw]braid",
    re.I,
)
# Generic names need a minimum value length: `token=ETH` selects a page and is not a credential.
_CREDENTIAL_PARAMETER = re.compile(
    r"([\w-]*(secret|passw(or)?d|api[_-]?key)|pwd|[\w-]+token|jwt|x-(amz|goog)-[\w-]+)=.*"
    r"|(token|auth|sig(nature)?)=.{5,}"
    r"|key=.{16,}",
    re.I,
)
_SIGNATURE_PREFIXES = ("x-amz-", "x-goog-")  # of a presigned URL; they never select the resource
PARAMETER_HASH_KEY = "source_parameter_hash"
_PARAMETER_HASH_ITERATIONS = 20_000
_SCP_LIKE = re.compile(r"(?:[\w.+-]+@)?([\w][\w.-]+):(?!//)([^\s\\]+)")
_VIDEO_PATH = re.compile(r"/(?:shorts|embed|live|v)/(?!videoseries|live_stream)([\w-]{11})/?$", re.A)
_YOUTUBE_HOST = re.compile(r"(.+\.)?youtube(-nocookie)?\.com|youtu\.be")


def is_web(source: str) -> bool:
    return source[:8].lower().startswith(("http://", "https://"))


def is_scp_like(source: str) -> bool:
    """Return True for a git remote such as `git@example.org:team/repo`."""
    return bool(_SCP_LIKE.fullmatch(source)) and ("@" in source or source.endswith(".git"))


def is_youtube(url: str) -> bool:
    return is_web(url) and bool(_YOUTUBE_HOST.fullmatch(urlsplit(url).hostname or ""))


def parse_video_id(url: str) -> str | None:
    """Return the ID of the YouTube video at `url`, or None for any other URL."""
    if not is_youtube(url):
        return None
    parts = urlsplit(url)
    path = f"/v{parts.path}" if parts.hostname == "youtu.be" else parts.path
    if match := _VIDEO_PATH.match(path):
        return match[1]
    video_id = parse_qs(parts.query).get("v", [""])[0]
    return video_id if re.fullmatch(r"[\w-]{11}", video_id, re.A) else None


def strip_credentials(text: str) -> str:
    """Remove the user name and password from every URL in `text`. An ssh user name alone is not secret, and is kept."""

    def replace_userinfo(match: re.Match[str]) -> str:
        is_ssh_user = text.endswith("ssh://", 0, match.start()) and ":" not in match[0]
        return match[0] if is_ssh_user else ""

    return re.sub(r"(?<=://)[^/\s]*@", replace_userinfo, text)


def clean_source(source: str) -> str:
    """Return `source` as it is stored and displayed: without credentials, tracking parameters or fragment."""
    source = strip_credentials(source.strip())
    if not is_web(source):
        return source
    try:
        if video_id := parse_video_id(source):
            return f"https://www.youtube.com/watch?v={video_id}"
        scheme, host, path, query, _ = urlsplit(source)
    except ValueError:
        return source
    query = "&".join(filter(_is_content_parameter, query.split("&")))
    host = host.lower().removesuffix(":443" if scheme == "https" else ":80")
    return urlunsplit((scheme, host, path or "/", query, ""))


def hash_credential_parameters(url: str) -> str:
    """Return a hash of the parameters that `clean_source` removes as possible credentials, or "" if `url` has none.

    Such a parameter may also select the page, so it is part of the identity. The hash is salted and slow, because
    the value may be a password.
    """
    query = url.strip().partition("#")[0].partition("?")[2] if is_web(url) else ""
    parameters = sorted(
        unquote(parameter)
        for parameter in query.split("&")
        if _CREDENTIAL_PARAMETER.fullmatch(parameter)
        and not parameter.lower().startswith(_SIGNATURE_PREFIXES)
    )
    if not parameters:
        return ""
    from hashlib import pbkdf2_hmac

    value, salt = (text.encode(errors="replace") for text in ("&".join(parameters), get_source_key(url)))
    return "h" + pbkdf2_hmac("sha256", value, salt, _PARAMETER_HASH_ITERATIONS, dklen=8).hex()


def get_source_key(source: str, parameter_hash: str = "") -> str:
    """Return a key that is equal for equivalent addresses of one page, repository or file."""
    if parameter_hash:
        return f"{get_source_key(source)}#{parameter_hash}"
    source = clean_source(source)
    if is_scp_like(source):
        source = _SCP_LIKE.sub(r"ssh://\1/\2", source)
    if "://" in source:
        source = unquote(re.sub(r"^[\w+]+://(?:[^/@]*@)?", "", source))
    return source.rstrip("/").removesuffix("/index.html").removesuffix(".git").rstrip("/")


def get_note_identity(properties: Mapping[str, Any]) -> tuple[str, bool] | None:
    """Return `(source_key, is_collection)` from a note's properties, or None if the note has no source.

    `is_collection` is True if the note represents a whole site or repository, not the page at that address.
    """
    source = get_text_property(properties, "source_id") or get_text_property(properties, "source")
    if not source or "memory_id" in properties:  # a memory record only cites its source
        return None
    source_key = get_source_key(source, get_text_property(properties, PARAMETER_HASH_KEY))
    return source_key, get_text_property(properties, "source_kind") in ("docs", "repo")


def _is_content_parameter(parameter: str) -> bool:
    """Return False if the `name=value` pair is empty, a tracking parameter or a credential."""
    name = parameter.partition("=")[0]
    return bool(parameter) and not (
        _TRACKING_PARAMETER.fullmatch(name) or _CREDENTIAL_PARAMETER.fullmatch(parameter)
    )
