"""The fields, flags and columns that the index stores for each file."""

from typing import Any, NamedTuple

# Increment with any change to what is stored, including the field order of a stored tuple. Older indexes are
# then rebuilt.
FORMAT_VERSION = 5

# Text fields are analyzed into words, and ranked.
NAME = "name"  # the file name, title and aliases
HEADINGS = "headings"
TAG_WORDS = "tag_words"
CONTENT = "content"
TEXT_FIELDS = (NAME, HEADINGS, TAG_WORDS, CONTENT)

# Keyword fields index each value as one term.
EXACT_NAME = "exact"
TAG = "tag"
PROPERTY_KEY = "key"
FLAG = "mark"
LINKED = "linked"  # the path key of the last component of each link target
KEYWORD_FIELDS = (EXACT_NAME, TAG, PROPERTY_KEY, FLAG, LINKED)

# Stem fields have terms of the form "stem word", for the words that a prefix lookup of the stem cannot find.
IRREGULAR = "irregular"  # words that do not start with their stem: "happi happy"
ACCENTED = "accented"  # words whose stem depends on accents that folding strips

# Prefixes of the terms in EXACT_NAME, highest rank first.
FILE_NAME = "n:"
ALIAS = "a:"  # or title
NAME_WORDS = "w:"  # any name, without punctuation

# Terms in FLAG.
ATTACHMENT = "attachment"
HIDDEN = "hidden"  # excluded in Obsidian, a record event, or generated and without user text
EXTRACTED = "extracted"  # an attachment with its text, in the attachment index; it lacks ATTACHMENT
GENERATED = "generated"
HAS_TASK = "task"
SKIPPED = "skipped"  # unreadable, so indexed by name only
HAS_PROBLEMS = "flawed"
RECORD = "record"
RECORD_ID = "record:"  # followed by the ID
RECORD_SCOPE = "scope:"  # followed by the scope
RECORD_PROJECT = "project:"  # followed by one of the project's keys
RECORD_CHANGE = "record-change"  # an event, or a record that supersedes, expires or is damaged

# Columns store one value per document.
SUMMARY = "summary"
PROPERTIES = "properties"
OUTLINE = "outline"
LINKS = "links"
PROBLEMS = "problems"
ATTACHMENT_INFO = "attachment_info"  # this column and the next are empty outside the attachment index
ATTACHMENT_TEXT = "attachment_text"
COLUMNS = (SUMMARY, PROPERTIES, OUTLINE, LINKS, PROBLEMS, ATTACHMENT_INFO, ATTACHMENT_TEXT)

PAGE_BREAK = "page"  # the kind of the empty block that starts each page of an attachment


class Summary(NamedTuple):
    title: str
    type: str
    tags: list[str]
    aliases: list[str]
    checksum: int  # CRC-32 of the file


class Outline(NamedTuple):
    """The structure of a note. It uses plain tuples, which load much faster than `Heading` and `Block`."""

    body_line: int
    headings: list[tuple[int, int, str]]  # line, level, text
    blocks: list[tuple[int, int, str, str]]  # first line, last line, kind, task status
    block_ids: list[str]
    tags: list[tuple[str, int]]  # lower-cased name, line
    property_lines: dict[str, int]


class AttachmentInfo(NamedTuple):
    digest: str  # the SHA-256 of the file, in hexadecimal
    page_starts: list[tuple[int, int]]  # line, page number


class StoredLink(NamedTuple):
    """The fields of a `Link` that the index stores."""

    target: str
    fragment: str
    embed: bool
    style: str
    line: int


class Document(NamedTuple):
    """The input of the segment writer for one file."""

    path: str
    signature: int  # the file's stat signature
    size: int  # characters parsed: an estimate of the cost of reindexing
    texts: dict[str, str]  # by text field
    keywords: dict[str, list[str]]  # by keyword field
    columns: dict[str, Any]
