"""Changing a link's target while keeping its style, label and fragment."""

import posixpath

from vault.errors import RefusedError
from vault.filenames import get_link_error
from vault.links.resolver import Resolver
from vault.markdown.edits import Edit
from vault.markdown.escape import encode_link_path
from vault.markdown.quoting import escape_quoted
from vault.model import CARD, WIKI, Link
from vault.paths import get_folder, get_path_key, is_note


def build_target_edit(link: Link, target: str, text: str) -> Edit:
    """Return the edit to `text` that changes the target of `link` to `target`."""
    if link.style == WIKI and get_link_error(target.replace(":", "").replace("^", "")):
        raise RefusedError(
            f"A wikilink cannot contain '{target}'. Rename the file or folder with that name first."
        )
    if link.style not in (WIKI, CARD):
        is_angled = text[link.target_span[0] - 1] == "<"
        target = encode_link_path(target).replace("%20", " ") if is_angled else encode_link_path(target)
        if ":" in target.partition("/")[0]:
            target = target.replace(":", "%3A")  # otherwise it would parse as a URL scheme
    return link.target_span, escape_quoted(target, link.quote)


def format_moved_target(
    link: Link, before: tuple[str, str], after: tuple[str, str], resolver: Resolver, link_format: str
) -> str:
    """Return the target of `link` after a move, in the same form: relative, absolute or `link_format`.

    `before` and `after` are each the path of the note that contains the link and the path that it resolves to.
    """
    old_source, old_path = before
    new_source, new_path = after
    if link.style == CARD:
        return new_path
    target_key, old_path_key = get_path_key(link.target), get_path_key(old_path)
    old_folder = get_folder(old_source)
    is_markdown = link.style != WIKI
    is_relative_path = (
        posixpath.normpath(posixpath.join(get_path_key(old_folder), target_key)) == old_path_key
    )
    is_full_path = target_key.lstrip("/") in (old_path_key, old_path_key.removesuffix(".md"))
    # A Markdown link that is a true relative path also works outside Obsidian, and must keep working there.
    if target_key.startswith(("./", "../")) or (is_markdown and old_folder and is_relative_path):
        link_format = "relative"
    elif target_key.startswith("/") or (is_full_path and ("/" in target_key or is_markdown)):
        link_format = "absolute"
    target = resolver.format_target(new_path, new_source, link_format, include_extension=is_note(target_key))
    if target_key.startswith("/"):
        return f"/{target}"
    if target_key.startswith("./") and not target.startswith(("./", "../")):
        return f"./{target}"
    return target
