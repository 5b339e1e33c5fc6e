"""What a Markdown source hides is still hidden in the published copy of its note."""

import pytest


@pytest.mark.parametrize(
    "text",
    [
        "---\nsalary: CANARY %% x ```\n---\nPublic",
        "---\nsalary: [CANARY\n---\nPublic",
        '---\nauthor: "[[CANARY]]"\ndescription: a %% CANARY %%\n---\nPublic',
        "Public %% CANARY `x` [[y]] <!-- %%%%CANARY%% end",
        "Public\n\n%%\n# CANARY\n\n- CANARY\n\n```\nCANARY\n```\n%%\n\nend `code` %% CANARY %%",
        "Public\n\n%%\nCANARY\n\nCANARY",
        "Public %% a\nb %% CANARY %% c",
        "# Public %% CANARY %% [[CANARY]]\n\ntext",
        "Public [[CANARY#CANARY|label]] ![[CANARY.png|100]] [[CANARY\nCANARY]] [a](CANARY.md)",
        "| Public | b |\n|---|---|\n| [[CANARY\\|label]] | %% CANARY %% |",
        "> Public %% CANARY\n> CANARY %%\n\n- a\n  %%\n  CANARY\n  %%\n- b",
        "Public <!-- a > CANARY\nCANARY --> end\n\n<!--\nCANARY\n\nCANARY\n-->",
        "Public\n\n[//]: # (CANARY\nCANARY)\n\n[comment]: <> (CANARY)",
        'Public [a][b]\n\n[b]: CANARY.md "CANARY"\n[c]: obsidian://open?file=CANARY',
        'Public <iframe src="CANARY.pdf"></iframe> <a href="CANARY.md"><b>x</b></a> <obsidian://open?file=CANARY>',
        "<div>\nPublic %% CANARY %% [[CANARY]]\n</div>",
    ],
)
def test_hidden_text_is_not_published(ann, team, tmp_path, text):
    source = tmp_path / "source.md"
    source.write_text(text)
    path = ann.ingest(source).notes[0]
    note = ann.parse_note(path)
    assert (note.links, [tag.name for tag in note.tags]) == ([], ["source/document"])
    assert ann.write({path: note.text.replace("share: private", "share: team")}).run_sync().held == {}
    published_text = team.read_file(f"ann/{path}")
    assert "Public" in published_text
    assert "CANARY" not in path + published_text


def test_hidden_text_is_kept_as_comments_and_code_is_unchanged(notes, tmp_path):
    source = tmp_path / "source.md"
    source.write_text("---\nversion: 3.10\n---\nSee [[Plan|the plan]]. %%Ask Bo%% `%% [[x]] %%`\n")
    expected = "%%\n```yaml\nversion: 3.10\n```\n%%\n\nSee the plan%% Plan %%. %% Ask Bo %% `%% [[x]] %%`\n"
    assert notes.read(notes.ingest(source).notes[0]).endswith(expected)
