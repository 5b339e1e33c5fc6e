"""Serialization of the state of a destination."""

import pytest

from share.sync.state import PublishState, TwoWayState

COMMON_FIELDS = {
    "tip": "c0",
    "is_confirmed": True,
    "base": {"a.md": "b1"},
    "liftable": ["b.md"],
    "one_sided": ["c.md"],
    "sending": {"commit": "c1", "agreed": {"a.md": "b2", "d.md": None}, "settings": {"language": "german"}},
    "idle": "both abc",
    "status": "push_failed",
    "error": "message",
    "last_pull": "2026-01-01T00:00:00Z",
    "last_push": "2026-01-02T00:00:00Z",
}
TWO_WAY_FIELDS = {
    "kept": {"e.md": "b3"},
    "tombstones": [".pumice-sync/gone/0"],
    "settings": {"language": "french"},
    "applying": {"f.md": ["b4", "b5"]},
    "local_renames": {"a.md": "k.md"},
    "retracted_copies": {"e.md": ["b3", [1, 2]]},
    "suspected_renames": ["m.md"],
    "gate": {"properties": ["rating"]},
}
PUBLISH_FIELDS = {
    "sources": {"a.md": "b6"},
    "overruling": ["g.md"],
    "earlier": {"a.md": ["b7"]},
    "former_members": {"an": {"h.md": "b6"}},
    "arrivals": {"bo/j.md": ["_shared/team/bo/j.md", "b8", "b9", True]},
    "layout": "def",
}


@pytest.mark.parametrize(
    ("state_type", "fields"), [(TwoWayState, TWO_WAY_FIELDS), (PublishState, PUBLISH_FIELDS)]
)
def test_each_state_type_round_trips_the_keys_of_one_kind(state_type, fields):
    state = state_type.from_json(COMMON_FIELDS | TWO_WAY_FIELDS | PUBLISH_FIELDS)
    assert state.to_json() == COMMON_FIELDS | fields


def test_a_state_file_with_an_invalid_value_is_reported(ann):
    ann.run_sync()
    (ann.vault.state_directory / "sync/team/state.json").write_text('{"version": 1, "arrivals": {"a": []}}')
    assert "state.json" in ann.run("sync", code=3).stderr
