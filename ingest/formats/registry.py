"""The table of file formats. To add one, write a module with `extract_content(data, origin)` and list it in FORMATS."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ingest.errors import SourceError
from ingest.limits import check_note_size
from ingest.model import Content
from vault.errors import PumiceError
from vault.paths import get_extension, get_stem

# The module in `ingest.formats` for each file extension. It is imported on first use.
FORMATS = {
    "pdf": "pdf.convert",
    **dict.fromkeys(("docx", "docm", "doc", "odt", "rtf"), "office.convert"),
    **dict.fromkeys(("pptx", "pptm", "ppsx", "ppt", "odp"), "office.convert"),
    "epub": "epub",
    "ipynb": "notebook",
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "spreadsheets.workbook"),
    **dict.fromkeys(("csv", "tsv"), "delimited"),
    **dict.fromkeys(("html", "htm", "xhtml"), "webpage"),
    **dict.fromkeys(("md", "markdown", "mdx"), "markdown"),
    **dict.fromkeys(("txt", "text"), "text"),
    "rst": "rst",
    "eml": "mime.message",
    **dict.fromkeys(("mhtml", "mht"), "mime.saved_page"),
    **dict.fromkeys(("vtt", "srt"), "subtitles"),
    **dict.fromkeys(("jsonl", "zst"), "chat"),
}
# Read by OCR. They are not in FORMATS, because the images in a directory are usually illustrations, not sources.
IMAGE_EXTENSIONS = frozenset(("png", "jpg", "jpeg", "tif", "tiff", "webp", "gif", "bmp"))
# The file extension for each HTTP Content-Type.
MEDIA_TYPES = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "text/markdown": "md",
    "text/csv": "csv",
    "text/tab-separated-values": "tsv",
    "text/x-rst": "rst",
    "message/rfc822": "eml",
    "multipart/related": "mhtml",
    "text/vtt": "vtt",
    "application/epub+zip": "epub",
    "application/msword": "doc",
    "application/rtf": "rtf",
    "text/rtf": "rtf",
    "application/vnd.ms-powerpoint": "ppt",
    "application/vnd.oasis.opendocument.text": "odt",
    "application/vnd.oasis.opendocument.presentation": "odp",
    "application/vnd.oasis.opendocument.spreadsheet": "ods",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
}
_CHAT_LOG_LINE = re.compile(rb'(?m)^\{.*"(?:parentUuid|sessionId|session_meta|response_item)"')


class Origin(NamedTuple):
    """What a converter knows about its input, apart from the bytes."""

    file_name: str
    url: str = ""
    is_transcript: bool = False  # set by `--as transcript`, regardless of the extension
    resolve_url: Callable[[str], str | None] | None = None  # for relative links; the default base is `url`
    content_type: str = ""  # the Content-Type header, which may declare a charset
    encoding: str = ""  # set by `--encoding`; overrides any declared charset
    on_encoding_guess: Callable[[str], None] = lambda encoding: None
    path: Path | None = None  # set for a local file
    is_ocr_enabled: bool = True
    language: str = ""  # for OCR; set by `--language`

    def decode_text(self, data: bytes, *, is_html: bool = False) -> str:
        """Return `data` as text with LF newlines. Raise SourceError if it is too large for a note."""
        from vault.charset import decode_bytes

        text, guessed_encoding = decode_bytes(data, self.content_type, self.encoding)
        if guessed_encoding:
            self.on_encoding_guess(guessed_encoding)
        if not is_html:  # HTML is mostly markup, so `parse_html` applies a separate limit
            check_note_size(len(text))
        return text.replace("\r\n", "\n").replace("\r", "\n")


def convert_document(data: bytes, origin: Origin) -> Content:
    """Convert `data` with the converter for its format. The result has a title and a body that is not blank."""
    if not data:
        raise SourceError("the file is empty")
    module_name = _choose_converter(data, origin)
    guessed_encodings: set[str] = set()
    origin = origin._replace(on_encoding_guess=guessed_encodings.add)
    try:
        content: Content = import_module(f"ingest.formats.{module_name}").extract_content(data, origin)
    except PumiceError, MemoryError:
        raise
    except Exception as error:  # each library raises its own exception types for an invalid file
        raise SourceError(
            f"the file is corrupt, truncated or not a .{get_extension(origin.file_name)} file ({str(error)[:120]})"
        ) from error
    if not content.body.strip():
        raise SourceError("the file has no text")
    for encoding in sorted(guessed_encodings):
        notice = f"the encoding was guessed as {encoding}; to override it, pass --refresh --encoding NAME"
        content = content._replace(notices=[*content.notices, notice])
    note_type = "transcript" if origin.is_transcript and content.type == "document" else content.type
    return content._replace(title=content.title.strip() or get_stem(origin.file_name), type=note_type)


def _choose_converter(data: bytes, origin: Origin) -> str:
    if get_extension(origin.file_name) in IMAGE_EXTENSIONS:
        return "ocr.image"
    module_name = FORMATS.get(get_extension(origin.file_name), "text")
    if module_name == "webpage" and not origin.url:
        return "mime.saved_page"
    if module_name != "text":
        return module_name
    if origin.is_transcript and b"-->" in data:
        return "subtitles"
    if _CHAT_LOG_LINE.search(data[:100_000]):
        return "chat"  # a chat log must be masked and private, regardless of its extension
    return "text"
