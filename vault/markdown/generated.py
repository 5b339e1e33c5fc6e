"""Generated files: a delimited region that Pumice rewrites, with the user's text around it."""

import re
from collections.abc import Mapping
from typing import Any
from zlib import crc32

from vault.model import get_property

GENERATED_FORMAT = 1
GENERATED_PROPERTIES = {"generated": "pumice", "generated_format": GENERATED_FORMAT}
GENERATED_YAML_MARKER = "generated: pumice"  # the first line of a generated YAML file
GENERATED_ID_PREFIX = "pumice-"  # starts the ID of each generated canvas node and edge
_REGION = r"(?ms)^%% pumice:begin (?P<digest>\w+)[^\n]*%%[ \t\r]*\n(?P<body>.*?)^%% pumice:end %%[ \t]*"


def is_generated(properties: Mapping[str, Any]) -> bool:
    return bool(get_property(properties, "generated") == "pumice")


def has_newer_format(properties: Mapping[str, Any]) -> bool:
    return properties.get("generated_format") not in (None, GENERATED_FORMAT)


def find_region(text: str) -> re.Match[str] | None:
    return re.search(_REGION, text)


def render_region(body: str) -> str:
    begin = (
        f"%% pumice:begin {compute_digest(body)} (rewritten by Pumice; your own text goes above or below) %%"
    )
    return f"{begin}\n\n{body.strip()}\n\n%% pumice:end %%"


def is_region_unmodified(region: re.Match[str]) -> bool:
    return region["digest"] == compute_digest(region["body"])


def extract_user_text(text: str, body_line: int) -> str:
    """Blank the frontmatter and the generated region of `text` (LF line endings), preserving line numbers."""
    body = "\n" * (body_line - 1) + "".join(text.split("\n", body_line - 1)[body_line - 1 :])
    region = find_region(body)
    if region is None:
        return body
    return body[: region.start()] + "\n" * region[0].count("\n") + body[region.end() :]


def compute_digest(body: str) -> str:
    """Hash generated text, ignoring whitespace and link targets.

    Obsidian and `mv` rewrite link targets when a note is renamed, and that does not count as an edit.
    """
    words = re.sub(r"\[\[.*?\]\]|\]\(.*?\)", "@", body).split()
    return f"{crc32(' '.join(words).encode(errors='replace')):08x}"
