import pytest

from vault.privacy.redaction import LinkPolicy, Redactor

PLACEHOLDER = "(private link)"
IS_SHARED_BY_PATH = {"Open.md": True, "Open (v2).md": True, "Private/Plan (v2).md": False}


def redact_body(body):
    def resolve_target(target):
        return next((path for path in IS_SHARED_BY_PATH if target in (path, path.removesuffix(".md"))), None)

    policy = LinkPolicy(
        resolve=resolve_target,
        may_link=IS_SHARED_BY_PATH.__getitem__,
        is_private=lambda target: not IS_SHARED_BY_PATH.get(resolve_target(target), True),
        is_heading_masked=lambda target, fragment: False,
    )
    return Redactor(policy).redact_note(body, ()).text.removesuffix("\n")


@pytest.mark.parametrize(
    "link",
    [
        "[label](Private/Plan (v2).md)", "![alt](Private/Pasted image (1).png)", "[x](Fire Bob.md)", "[x](Fire Bob)",
        "[x](/Users/ann/Tax Returns/y.pdf)", "[tax](file:///Users/ann/My Documents/Divorce papers.pdf)",
        "file:///Users/ann/My Documents/Divorce papers.pdf", "[a [1] `]`](Fire Bob.md#Why 'now')", "[x](Sad :( day.md)",
        "[[Fire Bob]]", "![[Fire Bob#Plan [Q3] b|label]]", "[x](Fire%20Bob.md)",
    ],
)  # fmt: skip
@pytest.mark.parametrize("template", ["a {} b", "<details>\n{}\n</details>", "<div>{}</div>", "a\n\n\t- {}"])
def test_redaction_removes_unparsed_links_to_private_notes(link, template):
    assert redact_body(template.format(link)) == template.format(PLACEHOLDER)


@pytest.mark.parametrize(
    "body",
    [
        '<div>\n[[Open]] [[#h]] [o](Open.md "t") [w](https://h/a (b))\n</div>', "[o](Open (v2).md) [[Open]](a remark)",
        "`[x](a b.md)`\n\n```\n[[a]]\n[//]: # (kept)\n```", "$[a](b + c)$\n\n$$\n[[a, b]]\n$$",
        "a\n\n    m = [[1, 2], [3, 4]]\n    [[ -f x ]]\n    on[name](a, b)", "a[^1]\n\n[^1]: # of users",
    ],
)  # fmt: skip
def test_shared_links_code_and_math_are_kept(body):
    assert redact_body(body) == body


@pytest.mark.parametrize(
    "comment",
    ["[//]: # (X)", "[comment]: <> (X (X) X)", '[//]: # "X"', "[X]: #", "[//]: # (X\nX)", "[//]: # X", "[//]: # (X %% X %% X)"],
)  # fmt: skip
def test_definition_with_an_empty_destination_is_a_comment(comment):
    assert redact_body(f"a\n\n{comment}\n\nb") == "a\n\nb"
    assert redact_body(f"a\n{comment}\nb") == "a\nb"


@pytest.mark.parametrize(
    "link",
    [
        "[[Private/Plan\n(v2)]]", "[[Private/Plan (v2)|a long\nlabel, wrapped\ntwice]]", "![[Fire\nBob.png]]",
        "[x](\nFire%20Bob.md)", "[x](Fire%20Bob.md\n'title')", "[x](Private/Plan\n(v2).md)", "[x](<Fire\nBob.md>)",
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    ("template", "indent"),
    [("a {} b", ""), ("> a {} b", "> "), ("- a {} b", "  "), ("<div>{}</div>", ""), ("|h|\n|-|\n|{}|", ""), ("$$\n{}\n$$", "")],
)  # fmt: skip
def test_line_wrapped_private_link_is_removed(link, template, indent):
    assert redact_body(template.format(link.replace("\n", "\n" + indent))) == template.format(PLACEHOLDER)


def test_line_wrapped_unresolved_link_is_removed():
    assert redact_body("see [[Fire\nBob]] soon") == f"see {PLACEHOLDER} soon"


def test_line_wrapped_definition_after_a_paragraph_is_removed():
    assert "Plan" not in redact_body("see [x]\n[x]:\n  Private/Plan%20(v2).md")


@pytest.mark.parametrize(
    "body",
    [
        "> see [[Open\n> (v2)]]", "a [[ b\n\nc ]] d", "> a [[ b\n>\n> c ]] d", "a\n\n    on[name](a,\n      b)",
        "a\n\n    m = [[1, 2],\n         [3, 4]]", 'a\n\n    m = [["a", "b"],\n         ["c", "d"]]',
    ],
)  # fmt: skip
def test_line_wrapped_text_without_a_private_name_is_kept(body):
    assert redact_body(body) == body


def test_private_link_inside_other_brackets_in_math_is_removed():
    assert "Plan" not in redact_body("$$[[[Private/Plan (v2)]]]$$")


def test_an_empty_definition_does_not_hide_the_next():
    assert redact_body("see [x]\n[todo]:\n[x]: Private/Plan%20(v2).md") == f"see {PLACEHOLDER}\n[todo]:"


def test_definition_with_a_line_wrapped_label_is_removed():
    assert redact_body("see [a b]\n\n[a\nb]: Private/Plan%20(v2).md") == f"see {PLACEHOLDER}"
