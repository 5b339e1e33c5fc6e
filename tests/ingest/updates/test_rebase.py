import pytest

from ingest.updates.rebase import rebase_edits

BASE = "Lava cools *quickly* in water.\n\n- basalt\n- pumice\n\nAsh travels far.\n\nThe end.\n"
TARGET = "Lava cools _quickly_ in water.[^1]\n\n1. basalt\n2. pumice\n\n> Ash travels\n> far.\n\nThe end.\n\n[^1]: Sea.\n"


@pytest.mark.parametrize(
    ("base_edit", "target_edit"),
    [
        (("Lava cools", "==Lava cools=="), ("Lava cools", "==Lava cools==")),
        (("in water", "in [[ice]]"), ("in water", "in [[ice]]")),
        (("Ash travels far.", "==Ash travels far.=="), ("Ash travels\n> far.", "==Ash travels\n> far.==")),
        (("water.\n", "water.\n\nMy remark.\n"), ("water.[^1]\n", "water.[^1]\n\nMy remark.\n")),
        (("Ash travels far.\n\n", ""), ("> Ash travels\n> far.\n\n", "")),
        (("end.\n", "end.\n\nMine.\n"), ("Sea.\n", "Sea.\n\nMine.\n")),
        (("Lava", "Summary.\n\nLava"), ("Lava", "Summary.\n\nLava")),
    ],
)
def test_edit_is_applied_to_the_reformatted_body(base_edit, target_edit):
    assert rebase_edits(BASE, BASE.replace(*base_edit), TARGET) == TARGET.replace(*target_edit)


@pytest.mark.parametrize("replacement", ["==water==", "ice"])
def test_edit_of_words_that_the_source_changed_is_a_conflict(replacement):
    assert rebase_edits(BASE, BASE.replace("water", replacement), TARGET.replace("water", "air")) is None
