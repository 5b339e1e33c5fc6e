import os
import sys
from pathlib import Path

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from vault.config.user_directories import get_user_directory


@pytest.mark.skipif(os.name == "nt", reason="Windows always uses platformdirs")
@pytest.mark.parametrize(("platform", "directories_class"), [("linux", Unix), ("darwin", MacOS)])
@pytest.mark.parametrize("kind", ["cache", "config", "state"])
@pytest.mark.parametrize(
    "xdg_value", [None, "", " ", "relative", "~/tilde", "/absolute", "/trailing space /"]
)
@pytest.mark.parametrize("home", ["/home/ann", "/home/ann/", "/"])
def test_directories_equal_those_of_platformdirs(
    platform, directories_class, kind, xdg_value, home, monkeypatch
):
    variable = f"XDG_{kind.upper()}_HOME"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setenv("HOME", home)
        patch.delenv(variable, raising=False)
        if xdg_value is not None:
            patch.setenv(variable, xdg_value)
        actual = get_user_directory(kind)
        expected = getattr(directories_class("pumice", appauthor=False), f"user_{kind}_dir")
    assert Path(actual) == Path(expected)
