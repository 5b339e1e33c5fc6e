import json

import pytest

from vault.privacy.masking import mask_private_references

PLACEHOLDER = "(private link)"


def mask_text(text, path="n.md"):
    return mask_private_references(path, text, lambda target: target.startswith("Private/"))


@pytest.mark.parametrize(
    "reference",
    [
        "<img src=Private/x.png>",
        '<a href="Private/x.md">label</a>',
        '<video poster="Private/x.png"></video>',
        "<img srcset='a.png 1x, Private/x.png 2x'>",
        "<i style='background: url(Private/x.png)'></i>",
        "[label](obsidian://open?file=Private%2Fx)",
        '[[Private/x](Private/y.md "]]label")',
    ],
)
@pytest.mark.parametrize("template", ["a {} b", "`{}`", "```\n{}\n```", "---\nsee: a {}\n---\n"])
def test_private_references_are_masked_in_prose_code_and_frontmatter(reference, template):
    assert mask_text(template.format(reference)) == template.format(PLACEHOLDER)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_masking_preserves_line_numbers(newline):
    lines = [
        '<a href="Private/x.md">',
        "label</a> one",
        "",
        "[label][r] two",
        "",
        "[r]: Private/x.md",
        "three",
    ]
    expected = [PLACEHOLDER, " one", "", f"{PLACEHOLDER} two", "", PLACEHOLDER, "three"]
    assert mask_text(newline.join(lines)) == newline.join(expected)


def test_masked_canvas_is_valid_json():
    canvas = {"nodes": [{"background": "Private/x.png"}, {"text": 'é "a"\n<img src="Private/x.png">'}]}
    expected = {"nodes": [{"background": PLACEHOLDER}, {"text": f'é "a"\n{PLACEHOLDER}'}]}
    assert json.loads(mask_text(json.dumps(canvas), "c.canvas")) == expected


def test_other_references_and_comments_are_kept():
    text = "<img src=Open/x.png> [[Missing]] obsidian://open?file=Open %% comment %%"
    assert mask_text(text) == text
