import pytest

from tests.pumice.cli.sample_notes import SAMPLE_FILES


@pytest.fixture
def sample_notes(notes):
    return notes.write(SAMPLE_FILES)
