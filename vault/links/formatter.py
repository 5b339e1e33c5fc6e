"""Formatting new links in the style of the vault."""

import re

from vault.links.resolver import Resolver
from vault.markdown.escape import WORD_JOINER, encode_link_path, escape_text, strip_control_characters
from vault.markdown.sections import normalize_heading
from vault.paths import get_name, get_stem, is_note
from vault.root import Vault

_UNSUPPORTED_IN_WIKILINK = re.compile(r"[#|]|\[\[|\]\]|%%|\]\.md$")
_ACTIVE_SYNTAX_IN_LABEL = re.compile(r"%(?=%)|<(?=\S)|\$|`(?=\$?=)")
_LABEL_SUBSTITUTIONS = str.maketrans("[]|", "()¦")  # a wikilink has no escapes


class LinkFormatter:
    """Formats links in the style that the vault's Obsidian settings specify."""

    def __init__(self, vault: Vault, resolver: Resolver) -> None:
        self._settings = vault.obsidian
        self._resolver = resolver

    def format_link(
        self, path: str, source: str, label: str = "", heading: str = "", *, in_table: bool = False
    ) -> str:
        """Return a link to `path` for the note at `source`. `label` defaults to the file's name."""
        use_markdown = self._settings.markdown_links or bool(_UNSUPPORTED_IN_WIKILINK.search(path))
        target = self._resolver.format_target(
            path, source, self._settings.link_format, include_extension=use_markdown
        )
        label = " ".join(strip_control_characters(label).split())
        if not label:
            label = get_stem(path) if is_note(path) else get_name(path)
        heading = normalize_heading(heading)
        if use_markdown:
            return _format_markdown_link(target, heading, label)
        return _format_wikilink(target, heading, label, in_table=in_table)


def _format_markdown_link(target: str, heading: str, label: str) -> str:
    escaped_label = escape_text(label).replace("]", "\\]").replace("|", "\\|")
    fragment = f"#{encode_link_path(heading)}" if heading else ""
    return f"[{escaped_label}]({encode_link_path(target)}{fragment})"


def _format_wikilink(target: str, heading: str, label: str, *, in_table: bool) -> str:
    destination = f"{target}#{heading}" if heading else target
    if label == destination:
        return f"[[{destination}]]"
    label = _ACTIVE_SYNTAX_IN_LABEL.sub(rf"\g<0>{WORD_JOINER}", label.translate(_LABEL_SUBSTITUTIONS))
    label = label.rstrip("\\")
    separator = "\\|" if in_table else "|"
    return f"[[{destination}{separator}{label}]]"
