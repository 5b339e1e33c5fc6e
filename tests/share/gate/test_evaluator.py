"""Redaction and reasons for a single note."""

import pytest

from share.gate.metadata_cache import open_gate
from tests.share.helpers import FAKE_TOKEN, build_note
from vault.progress import ignore_progress

FILES = {
    "Open.md": build_note("o"),
    "Wide.md": build_note("w", "global"),
    "X.md": "private",
    "X.png": "",
    "p.png": "",
}
PLACEHOLDER = "(private link)"


def evaluate_note(notes, text, to="team"):
    notes.write(
        {
            **FILES,
            ".pumice/config.toml": '[share]\nprivate_paths = ["X.png"]\nproperties = ["Status"]',
            "n.md": text,
        }
    )
    return open_gate(notes.vault, ignore_progress).evaluate_file("n.md", to)


@pytest.mark.parametrize(
    ("body", "outgoing"),
    [
        ("a %% X %% b <!-- X --> c %%X%%", "a b c"),
        ("a\n\n%%\n```\nX\n%%\n\nb `%%` c\n```\n%% kept %%\n```", "a\n\nb `%%` c\n```\n%% kept %%\n```"),
        ("<!--\n```\nX\n```\n--> a %% <!-- %% b", "a b"),
        ("a\n\n    %% X %%\n\nb %% X\nX %% c", "a\n\nb c"),
        ("[%% %%[X]]", PLACEHOLDER),
        ("[[Open|o]] [[Wide#h]] [[#h]] ![[p.png]] [w](https://h) <mailto:a@b>", None),
        (
            "[[X]] [[Nowhere]] ![[X.png]] [X](file:///X) <obsidian://open?file=X> obsidian://open?file=X",
            " ".join([PLACEHOLDER] * 6),
        ),
        (
            "[X label][r] [r][] [r] [o]\n\n[r]: X.md 'X'\n[o]: Open.md\n[unused]: p.png",
            f"{PLACEHOLDER} {PLACEHOLDER} {PLACEHOLDER} [o]\n\n\n[o]: Open.md",
        ),
        (
            '<a href="X.md">X</a> <img alt=X src=X.png> <img src="p.png">',
            f'{PLACEHOLDER} {PLACEHOLDER} <img src="p.png">',
        ),
        (
            "<div>\n[[X]]\n</div>\n\n$[[1,2]]$ [![X](X.png)](https://h)",
            f"<div>\n{PLACEHOLDER}\n</div>\n\n$[[1,2]]$ [{PLACEHOLDER}](https://h)",
        ),
    ],
)
def test_redaction_removes_comments_and_links_to_private_files(notes, body, outgoing):
    assert (
        evaluate_note(notes, build_note(body).replace("\n", "\r\n")).data.decode()
        == (outgoing or body) + "\n"
    )


def test_only_allowlisted_properties_are_kept_and_their_values_are_redacted(notes):
    frontmatter = 'share: Team # X\npay: X\nstatus: ok\ntitle: "T %% X %%"\nauthor: [[X]]\naliases: ["[[X]]", a]\nsource: /home/X.pdf\nsource_id: https://u:X@h/r'
    assert evaluate_note(notes, f"---\n{frontmatter}\n---\nb").data.decode() == (
        f"---\nstatus: ok\ntitle: T\nauthor:\n  - {PLACEHOLDER}\naliases:\n  - {PLACEHOLDER}\n  - a\nsource_id: https://h/r\n---\nb\n"
    )


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("x", ["not_shared"]), (build_note("x", "company"), ["not_shared"]), ("\ufeff" + build_note("x"), []),
        ("---\nshare: team\nx", ["invalid_frontmatter"]), ("---\nshare: team\na: b: c\n---\n", ["invalid_frontmatter"]),
        (build_note("<!%%%%-- X -->"), ["unclosed_comment"]),
        (build_note("%% x"), ["unclosed_comment"]), (build_note("<!-- x"), ["unclosed_comment"]),
        (build_note("50%% a\n\n%% X %%\n\n60%% b"), ["unclosed_comment"]), (build_note(FAKE_TOKEN), ["secret"]), (build_note(f"%% {FAKE_TOKEN} %%"), []),
        ("---\nshare: team\ngenerated: pumice\n---\n", ["not_shareable"]),
    ],
)  # fmt: skip
def test_a_note_is_rejected_with_the_expected_reasons(notes, text, reasons):
    assert [reason.name for reason in evaluate_note(notes, text).reasons] == reasons
