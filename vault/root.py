"""`Vault`: the root directory, its settings, and read access to its files."""

import os
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path

from vault.config.obsidian import ObsidianSettings, load_obsidian_settings
from vault.config.settings import Settings, load_settings
from vault.config.user_directories import get_user_directory
from vault.errors import InputError
from vault.paths import decode_os_name, encode_os_name, normalize_argument, normalize_nfc, parse_os_path

try:
    from _sha2 import sha256  # type: ignore[import-not-found]  # as `random` does: `hashlib` loads OpenSSL
except ImportError:
    from hashlib import sha256

MAX_NOTE_BYTES = 20_000_000
MAX_NOTE_TOKENS = 2_000_000  # lines plus markup tokens; each takes up to 1 kB of memory to parse
_MARKUP_TOKENS = (b"]]", b"](", b" #", b"``", b"- ", b"* ", b"+ ", b". ", b") ")


class UnreadableError(InputError):
    """A vault file is missing, inaccessible or over a size limit."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


class Vault:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._root_prefix = os.path.join(self.root, "")

    @cached_property
    def settings(self) -> Settings:
        return load_settings(self.root)

    @cached_property
    def obsidian(self) -> ObsidianSettings:
        return load_obsidian_settings(self.root)

    @property
    def cache_directory(self) -> Path:
        """Outside the vault, because Whoosh files are pickles: one in an untrusted vault could run code."""
        return Path(get_user_directory("cache"), self._directory_key)

    @property
    def state_directory(self) -> Path:
        """Outside the vault, so that an untrusted vault cannot configure a remote."""
        return Path(get_user_directory("state"), self._directory_key)

    @cached_property
    def _directory_key(self) -> str:
        return str(sha256(os.fsencode(self.root)).hexdigest()[:20])

    def get_file(self, path: str) -> Path:
        """Return `locate_file(path)` as a `Path`."""
        return Path(self.locate_file(path))

    def locate_file(self, path: str) -> str:
        """Return the OS path of the vault path `path`, which need not exist."""
        if path.isascii():
            return self._root_prefix + path
        os_path = self._root_prefix + encode_os_name(path)
        if os.path.lexists(os_path):
            return os_path
        # Vault paths are NFC, but a name created on macOS may be NFD on disk.
        os_path = self._root_prefix
        for part in path.split("/"):
            os_name = encode_os_name(part)
            if not part.isascii() and os.path.isdir(os_path):
                os_name = _list_names_by_nfc(os_path, os.stat(os_path).st_mtime_ns).get(part, os_name)
            os_path = os.path.join(os_path, os_name)
        return os_path

    def to_vault_path(self, argument: str) -> str | None:
        """Convert an absolute or working-directory-relative path to a vault path. Return None if it is outside."""
        try:
            os_path = Path(os.path.abspath(parse_os_path(argument)))
            candidates = (os_path, os_path.parent.resolve() / os_path.name, os_path.resolve())
        except OSError, ValueError:  # the working directory was deleted, or `argument` is not a valid OS path
            return None
        for candidate in candidates:
            if candidate.is_relative_to(self.root):
                return normalize_nfc(decode_os_name("/".join(candidate.relative_to(self.root).parts)))
        return None

    def resolve_argument(
        self, argument: str, exists: Callable[[str], bool], *, try_note_extension: bool = False
    ) -> str | None:
        """Return the vault path that a command-line `argument` names, or None.

        The candidates are, in order: `argument` as an OS path, as a path from the vault root, and with
        `try_note_extension` the latter plus `.md`. The first for which `exists` returns True is the result. No
        candidate is outside the vault. The vault root is the empty string.
        """
        normalized = normalize_argument(argument)
        candidates = [self.to_vault_path(argument)]
        if ".." not in normalized.split("/"):
            if argument != normalized and self._is_literal_path(argument):
                candidates.append(argument)
            candidates.append(normalized)
            if try_note_extension:
                candidates.append(f"{normalized}.md")
        return next((path for path in candidates if path is not None and exists(path)), None)

    def _is_literal_path(self, argument: str) -> bool:
        """Return True if `argument` exists as written. On Linux a name can be NFD or contain a backslash."""
        is_canonical = not {"", "."} & set(argument.split("/"))
        return (
            os.name != "nt" and is_canonical and os.path.lexists(self._root_prefix + encode_os_name(argument))
        )

    def read_bytes(self, path: str, limit: int = MAX_NOTE_BYTES) -> bytes:
        """Return the contents of `path`. Raise `UnreadableError` on an I/O error or above `limit` bytes.

        `MAX_NOTE_TOKENS` also applies, unless `limit` is above the limit for notes.
        """
        try:
            with open(self.locate_file(path), "rb", buffering=0) as stream:
                if os.fstat(stream.fileno()).st_size > limit:
                    raise UnreadableError(path, f"it is over the limit of {limit / 1e6:.0f} MB")
                data = stream.readall()
        except OSError as error:
            raise UnreadableError(path, f"cannot be read: {error.strerror}") from error
        if limit <= MAX_NOTE_BYTES and exceeds_token_limit(data):
            raise UnreadableError(
                path, f"it is over the limit of {MAX_NOTE_TOKENS:,} lines and Markdown marks"
            )
        return data

    def read_text(self, path: str) -> str:
        return decode_lossless(self.read_bytes(path))


def decode_lossless(data: bytes) -> str:
    """Decode `data` as UTF-8 so that `encode_lossless` restores the same bytes, even if they are invalid UTF-8."""
    return data.decode("utf-8", "surrogateescape")


def encode_lossless(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def exceeds_token_limit(data: bytes) -> bool:
    return len(data) > MAX_NOTE_TOKENS and _count_tokens(data) > MAX_NOTE_TOKENS


def _count_tokens(data: bytes) -> int:
    line_count = max(data.count(b"\n"), data.count(b"\r"))
    return line_count + sum(map(data.count, _MARKUP_TOKENS))


@lru_cache(maxsize=64)
def _list_names_by_nfc(directory: str, mtime_ns: int) -> dict[str, str]:
    """Map the NFC form of each name in `directory` to the name on disk. `mtime_ns` is only a cache key."""
    return {normalize_nfc(decode_os_name(name)): name for name in os.listdir(directory)}
