"""Recognizing the conflict copies that a cloud storage client creates in a directory destination."""

import re

from vault.paths import get_name

# Dropbox (also translated) and Nextcloud, Syncthing, ownCloud, Seafile, Proton Drive and pCloud.
_CONFLICT_MARKER = re.compile(
    r"\([^()]*conflicted copy[^()]*\)|\([^()]*[ck]onfli[^()]*\d{4}-\d\d-\d\d[^()]*\)"
    r"|\.sync-conflict-\d{8}-\d{6}|_conflict-\d{8}-\d{6}"
    r"|\(SFConflict [^()]*\)|\(# (?:Edit conflict|Name clash) [^()]*\)|[(\[]conflicted(?: \d+)?[)\]]",
    re.I,
)


def is_cloud_conflict_copy(path: str) -> bool:
    return bool(_CONFLICT_MARKER.search(get_name(path)))
