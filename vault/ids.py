"""Lookup of an ID from a prefix given on the command line."""

from collections.abc import Callable, Iterable

from vault.errors import InputError

_MAX_LISTED_IDS = 5


def resolve_id_prefix(
    prefix: str,
    ids: Iterable[str],
    *,
    noun: str,
    hint: str,
    optional_prefix: str = "",
    format_id: Callable[[str], str] = str,
) -> str:
    """Return the only ID in `ids` that starts with `prefix`, ignoring case and surrounding whitespace.

    Raise `InputError` if no ID or more than one matches. An empty `prefix` matches nothing. `noun` names the kind
    of item in the message, `hint` follows it if nothing matches, and `format_id` renders each ambiguous match.
    `optional_prefix` is text that starts every ID and that the user may omit.
    """
    normalized = prefix.strip().lower()
    prefixes = (normalized, optional_prefix + normalized) if normalized else ()
    matches = sorted({candidate for candidate in ids if candidate.startswith(prefixes)})
    if not matches:
        raise InputError(f"No {noun} has an id that starts with '{prefix}'. {hint}")
    if len(matches) > 1:
        listed_ids = ", ".join(map(format_id, matches[:_MAX_LISTED_IDS]))
        raise InputError(f"'{prefix}' is ambiguous: it could be {listed_ids}. Give more of the id.")
    return matches[0]
