"""The hashes stored in `source_version` and `ingest_hash`. Changing one makes every note look changed."""

from hashlib import sha256

from ingest.model import Content
from vault.model import normalize_newlines


def compute_digest(data: bytes | str) -> str:
    """Return the first 20 hexadecimal digits of the SHA-256 of `data`."""
    return sha256(data if isinstance(data, bytes) else data.encode(errors="replace")).hexdigest()[:20]


def hash_content(content: Content) -> str:
    return compute_digest(f"{content.title}\n{content.body}")


def hash_body(body: str) -> str:
    """Hash a note's body, ignoring the newline style and surrounding whitespace."""
    return compute_digest(normalize_newlines(body).strip())
