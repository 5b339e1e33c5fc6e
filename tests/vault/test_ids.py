import pytest

from vault.errors import InputError
from vault.ids import resolve_id_prefix


def resolve_prefix(prefix):
    return resolve_id_prefix(prefix, ["mab1", "mab2", "mcd3"], noun="record", hint="", optional_prefix="m")


@pytest.mark.parametrize("prefix", ["mc", " MCD3 ", "cd"])
def test_unique_prefix_resolves(prefix):
    assert resolve_prefix(prefix) == "mcd3"


@pytest.mark.parametrize(("prefix", "message"), [("", "No record"), ("x", "No record"), ("ab", "mab1, mab2")])
def test_unknown_or_ambiguous_prefix_is_rejected(prefix, message):
    with pytest.raises(InputError, match=message):
        resolve_prefix(prefix)
