"""The per-user directories of Pumice, equal to those of `platformdirs`.

Every command needs them, and `platformdirs` takes longer to import than a search takes to run. It is imported
only on Windows and in unusual environments; a test compares the results in the others.
"""

import os
import sys

_APP_NAME = "pumice"
_HOME_SUBDIRECTORIES = {
    "linux": {"cache": ".cache", "config": ".config", "state": ".local/state"},
    "darwin": {
        "cache": "Library/Caches",
        "config": "Library/Application Support",
        "state": "Library/Application Support",
    },
}


def get_user_directory(kind: str) -> str:
    """Return the directory for `kind`, which is "cache", "config" or "state". It need not exist."""
    if sys.platform in _HOME_SUBDIRECTORIES and "ANDROID_ROOT" not in os.environ:
        if os.path.isabs(xdg_directory := os.environ.get(f"XDG_{kind.upper()}_HOME", "")):
            return os.path.join(xdg_directory, _APP_NAME)
        if os.path.isabs(home := os.environ.get("HOME", "")):
            return os.path.join(home, _HOME_SUBDIRECTORIES[sys.platform][kind], _APP_NAME)
    import platformdirs

    return str(getattr(platformdirs, f"user_{kind}_dir")(_APP_NAME, appauthor=False))
