"""One list of references to private files, checked against both the share gate and the MCP view."""

import json

import pytest

from pumice.agent.redacted_view import RedactedViewBuilder
from share.gate.metadata_cache import open_gate
from vault.progress import ignore_progress

LABEL = "---\nshare: team\n---\n"
FILES = {
    ".pumice/config.toml": '[share]\nprivate_paths = ["Diary/"]\nproperties = ["cover", "zip"]',
    "Diary/CANARY plan.md": "text",
    "Diary/CANARY.png": "image",
    "Diary/CANARY budget.xlsx": "sheet",
    "Open.md": LABEL + "## About [[CANARY plan]]\n\n## Public\n",
}
LEAK_CASES = [
    "[[CANARY plan]] ![[CANARY.png|CANARY]] [CANARY](Diary/CANARY%20plan.md)",
    "[[CANARY budget.xlsx]]",
    "`[[CANARY budget.xlsx]]`",
    "[CANARY][r]\n\n[r]: Diary/CANARY%20plan.md",
    "text\n[r]: Diary/CANARY%20plan.md",
    '<img src=Diary/CANARY.png> <video poster="Diary/CANARY.png"></video>',
    '<a href="Diary/CANARY.png">see [[CANARY\nplan]]',
    "[//]: # see [[CANARY\nplan|CANARY]]",
    "[//]: # see [a](Diary/CANARY%20plan.md\n'CANARY')",
    "obsidian://adv-uri?vault=v&filepath=Diary%2FCANARY%20plan.md&heading=CANARY",
    "[CANARY](obsidian://plugin?note=CANARY%20plan)",
    "[[#On CANARY plan]] [x](#on-canary-plan)\n\n## On [[CANARY plan]]",
    "[[Open#About CANARY plan]]",
    "<div>[[Open#About CANARY plan|x]]</div>",
    "see [[CANARY plan and more",
    "see [[CANARY plan] and more",
    "see CANARY plan]] and more",
    "see [x](Diary/CANARY.png",
    "`[[CANARY plan]]`",
    "```\n[[CANARY plan]]\n```",
    "I don`t know [[CANARY plan]], and can`t ask.",
    '```dataview\nLIST FROM "Diary/CANARY plan"\n```',
    "> ~~~tasks\n> path includes Diary/CANARY plan\n> ~~~",
    '<details>\n```query\nfile:"CANARY plan"\n```\n</details>',
    '```base\nfilters: file.hasLink("CANARY plan")\n```',
    '`= [[CANARY plan]].due` `$= dv.page("CANARY plan").due`',
    '````ad-note\n[[CANARY plan]]\n```dataview\nLIST FROM "Diary/CANARY plan"\n```\n````',
    "```mermaid\ngraph TD\nA[CANARY plan] --> B\nclass A internal-link\n```",
    "---\nshare: team\ncover: Diary/CANARY.png\n---\n",
    "---\nshare: team\ncover: [CANARY budget.xlsx]\n---\n",
]
# The MCP view keeps comments and footnotes, so these apply only to the gate.
GATE_LEAK_CASES = [
    "I don`t know.\n%% CANARY %%\nWe can`t say.",
    "Press ` to open. <!-- CANARY --> Press ` to close.",
    "```\nls```\n\n%% CANARY %%",
    "```\nls\n\n%% CANARY %%\n\n```sh\nls\n```",
    "```\nls\n\n%% CANARY %%\n\n```\nls\n```",
    "```\nls\n\n[[CANARY unwritten]]",
    "```ad-note\na %% CANARY %%\n```",
    "```mermaid\n%% CANARY\nA --> B %% CANARY\n%%\nCANARY\n%%\n```",
    "a %% b[^1] %%\n\n[^1]: CANARY[^2]\nCANARY\n\n    CANARY\n\n[^2]: CANARY",
    "- - [//]: # (CANARY)\n\n> - > 1. [//]: # (CANARY)",
    "1. item\n   - > %% a[^h] %%\n     > \n     > [^h]: CANARY\n     > CANARY",
    "- > [^h]: CANARY\n  > CANARY",
    "[[#CANARY]]\n\n%%\n# CANARY\n%%",
]


def evaluate_note(notes, text):
    notes.write({**FILES, "n.md": text if text.startswith("---") else LABEL + text})
    return open_gate(notes.vault, ignore_progress).evaluate_file("n.md", "team")


def read_masked_text(notes, path):
    view = RedactedViewBuilder(include_private=False).build_view(notes.load_snapshot())
    return view.vault.read_text(path)


@pytest.mark.parametrize("text", LEAK_CASES + GATE_LEAK_CASES)
def test_gate_removes_private_text_or_holds_the_note(notes, text):
    decision = evaluate_note(notes, text)
    assert b"canary" not in decision.data.lower()
    assert all(reason.holds and reason.message.startswith("line ") for reason in decision.reasons)


@pytest.mark.parametrize("text", LEAK_CASES)
def test_mcp_view_masks_private_text_and_keeps_line_numbers(notes, text):
    notes.write({**FILES, "n.md": text})
    masked_text = read_masked_text(notes, "n.md")
    assert "canary" not in masked_text.lower()
    assert masked_text.count("\n") == text.count("\n")


@pytest.mark.parametrize("template", ["{}", "<div>{}</div>"])
def test_gate_removes_a_link_to_a_held_note(notes, template):
    notes.write({"Held.md": LABEL + "%% unclosed"})
    decision = evaluate_note(notes, template.format("[[Held]]"))
    assert decision.data.decode() == template.format("(private link)") + "\n"


def test_mcp_view_masks_the_subpath_of_a_private_canvas_node(notes):
    nodes = [
        {"subpath": "#CANARY", "file": "Diary/CANARY plan.md"},
        {"file": "Open.md", "subpath": "#Public"},
    ]
    notes.write({**FILES, "c.canvas": json.dumps({"nodes": nodes})})
    expected = [dict.fromkeys(nodes[0], "(private link)"), nodes[1]]
    assert json.loads(read_masked_text(notes, "c.canvas"))["nodes"] == expected


def test_mcp_view_masks_links_when_no_private_file_is_indexed(notes):
    notes.write({path: text for path, text in FILES.items() if path.endswith((".toml", ".xlsx"))})
    notes.write({"n.md": "[[CANARY budget.xlsx]]"})
    assert read_masked_text(notes, "n.md") == "(private link)"


@pytest.mark.parametrize(
    "body",
    [
        "Use `%%` or `%%text%%`, `<!-- more -->`, `[[Example]]`, `[[Open]]`, `==` and `=>`.",
        "```md\n%% example %%\n[[Example]]\n```",
        "````md\n```dataview\nLIST\n```\n````",
        '```mermaid\n%%{init: {"theme": "dark"}}%%\ngraph TD\nA[[Subroutine]] --> B>flag]\n```',
        "[[Open#Public]] a[^1]\n\n[^1]: b[^2]\n\n[^2]: c",
        '---\ntitle: 3.10\naliases:\n  - 007\n  - "08"\n  - 1e3\n  - True\nzip: 02134\n---\ntext',
    ],
)
def test_gate_keeps_public_text_unchanged(notes, body):
    text = body.replace("---\n", "---\nshare: team\n", 1)
    assert evaluate_note(notes, text).data.decode() == body + "\n"


@pytest.mark.parametrize(
    ("text", "expected_line"),
    [
        ("%%\na\nb\n%%\n[[CANARY\nplan]]\n\n`[[CANARY plan]]`\nend", 11),
        ("a\r\n\r\nb %% c", 6),
        ("---\nshare: team\ntitle: a %% b\n---\n", 3),
        ("---\nshare: team\nexcalidraw-plugin: parsed\n---\n", 3),
    ],
)
def test_hold_names_the_source_line(notes, text, expected_line):
    (reason,) = evaluate_note(notes, text).reasons
    assert reason.message.startswith(f"line {expected_line}: ") and reason.fix


@pytest.mark.parametrize("content", ["`", "$5 <b> `x`", "\n```\n", "a[^1]", "[[Open]] [r]"])
def test_comment_content_does_not_affect_the_output(notes, content):
    template = "Run `x`.\n\n%%{}%%\n\n" * 250 + "`%%`\n\n[^1]: unused\n"
    expected = "Run `x`.\n\n" * 250 + "`%%`\n"
    assert evaluate_note(notes, template.replace("{}", content)).data.decode() == expected
