import pytest

from pumice.daemon.client import IS_SUPPORTED
from pumice.daemon.control import disable_daemon, enable_daemon


@pytest.fixture(autouse=True)
def stop_daemon(own_home):
    if not IS_SUPPORTED:
        pytest.skip("the daemon needs Unix domain sockets")
    yield
    assert not disable_daemon().is_running


@pytest.fixture
def daemon(notes, monkeypatch):
    """The status of a running daemon. `notes` is the default vault, and has two notes."""
    notes.write(
        {"Basalt.md": "A dark #rock, unlike [[Obsidian]].\n", "Glass/Obsidian.md": "A glassy #rock.\n"}
    )
    monkeypatch.setenv("PUMICE_VAULT", str(notes.root))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return enable_daemon()
