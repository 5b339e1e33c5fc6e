import pytest

from pumice.edit.lint.link_checks import MAX_SUGGESTIONS

FRONTMATTER = "---\na: 1\n---\n"
TARGET_NOTE = {"Target.md": "---\naliases: [Other name]\n---\n# My heading\ntext ^id\n"}


def run_lint(notes, *options):
    return notes.run_json("lint", *options, code=None)["findings"]


@pytest.mark.parametrize(
    ("files", "expected_line", "rule", "expected_text"),
    [
        ({"n.md": "x"}, 1, "missing-frontmatter", ""),
        ({"n.md": "---\na: 1\nb: @\n---\n"}, 3, "invalid-frontmatter", "YAML"),
        ({"n.md": "\n---\na: 1\n---\n"}, 1, "invalid-frontmatter", "line 1"),
        ({"n.md": "---\na: 1\ntags:\n---\n"}, 3, "empty-tags", ""),
        ({"n.md": "---\nAlias: x\n---\n"}, 2, "legacy-field", "aliases"),
        ({"n.md": "---\ntags: a, b\n---\n"}, 2, "legacy-field", "commas"),
        ({"n.md": "---\ntags: [2031]\n---\n"}, 2, "invalid-tag", "2031"),
        ({"n.md": FRONTMATTER + "[[Traget]]"}, 4, "broken-link", "did you mean 'Target'"),
        ({"n.md": FRONTMATTER + "[[other name]]"}, 4, "broken-link", "[[Target|other name]]"),
        ({"n.md": FRONTMATTER + "![[gone.png]]"}, 4, "broken-embed", "gone.png"),
        (
            {"n.md": FRONTMATTER + "[x](Target.md#my-heading)"},
            4,
            "broken-heading",
            "did you mean 'My heading'",
        ),
        ({"n.md": FRONTMATTER + "[[Target#^idd]]"}, 4, "broken-block", "'^id'"),
        (
            {"n.md": FRONTMATTER + "[[t]]", "a/t.md": FRONTMATTER, "b/t.md": FRONTMATTER},
            4,
            "ambiguous-link",
            "b/t.md",
        ),
        ({"a#b.md": FRONTMATTER}, 1, "unlinkable-name", "#"),
        ({"aux/n.md": FRONTMATTER}, 1, "unportable-name", "reserves"),
        ({"target.md": FRONTMATTER}, 1, "case-collision", "Target.md"),
        ({"n.md": b"---\na: 1\n---\ncaf\xe9"}, 4, "not-utf8", ""),
        (
            {"n.md": "---\nsource: https://h/a\n---\n", "o.md": "---\nsource: https://h/a?utm_id=1\n---\n"},
            2,
            "duplicate-source",
            "n.md",
        ),
        ({"n.md": FRONTMATTER}, 1, "orphan", ""),
    ],
)
def test_each_rule_reports_the_line_and_message(notes, files, expected_line, rule, expected_text):
    finding = run_lint(notes.write(TARGET_NOTE | files), "--rule", rule)[0]
    assert finding["line"] == expected_line
    assert expected_text in finding["message"]


def test_templates_placeholders_and_valid_links_have_no_findings(notes):
    notes.write(
        {
            **TARGET_NOTE,
            "Templates/t.md": "[[Nowhere]]",
            "T/u.md": "[[Nowhere]]",
            ".obsidian/templates.json": '{"folder": "T"}',
            "n.md": "---\nd: {{date}} x\n---\n[[{{title}}]] [[<% x %>]] [[Target#my HEADING]] ![[Target#^ID]] `[[x]]`",
        }
    )
    assert run_lint(notes) == []


def test_only_errors_fail_and_settings_override_severities(notes):
    notes.write({"n.md": "[[Nowhere]]"})
    assert "n.md:1: broken-link 'Nowhere' does not resolve\n" in notes.run("lint", code=1).stdout
    notes.write(
        {
            ".pumice/config.toml": '[lint]\nwarnings = ["broken-link"]\nignore = ["orphan", "missing-frontmatter"]'
        }
    )
    assert [finding["severity"] for finding in notes.run_json("lint")["findings"]] == ["warning"]
    assert "broken-link" in notes.run("lint", "--rule", "nonsense", code=2).stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "\ufeff---\r\ntag:  a # c\r\nz:   010\r\n---\r\n",
            "\ufeff---\r\ntags:  a # c\r\nz:   010\r\n---\r\n",
        ),
        (
            "---\ntags: a, b\nalias: x\naliases: [y]\n---\n",
            "---\ntags:\n  - a\n  - b\naliases:\n  - y\n  - x\n---\n",
        ),
        ("---\ntags:\n- a\n- \n- #b\nz: 1\n---\n", '---\ntags:\n- a\n- "#b"\nz: 1\n---\n'),
        ("---\ntags:\n  -\n  - a\n  -\n    b\n---\n", "---\ntags:\n  - a\n  -\n    b\n---\n"),
        ('---\nalias: "Smith, John"\n---\n', '---\naliases: "Smith, John"\n---\n'),
        (
            '---\nalias: "[[Doe, Jane]]"\naliases: [x]\n---\n',
            '---\naliases:\n  - x\n  - "[[Doe, Jane]]"\n---\n',
        ),
        (
            "---\ntag: foo\ntags:\n- #bar\n- baz # mine\n---\n",
            '---\ntag: foo\ntags:\n- "#bar"\n- baz # mine\n---\n',
        ),
        ("---\ntag: foo\ntags:\n- #bar\n---\n", "---\ntags:\n  - '#bar'\n  - foo\n---\n"),
        ("---\ntags: \n- \nz: 1\n---\n", "---\ntags: \nz: 1\n---\n"),
        (
            "[[Other name#H]] [[Other name|l]] [[Traget]]\n\n|a|\n|-|\n|[[Other name]]|",
            "[[Target#H|Other name]] [[Target|l]] [[Traget]]\n\n|a|\n|-|\n|[[Target\\|Other name]]|",
        ),
    ],
)
def test_fix_preserves_every_other_byte(notes, before, after):
    notes.write({**TARGET_NOTE, "n.md": before})
    assert notes.run_json("lint", "--fix", "--dry-run", code=None)["fixed"] == ["n.md"]
    assert notes.read("n.md") == before
    notes.run("lint", "--fix", code=None)
    assert notes.read("n.md") == after


@pytest.mark.parametrize(
    "frontmatter",
    [
        "tag:\n- #a\n- #b\ntags:\n- c",
        "tag: a # why\ntags: [c]",
        "tag: a\ntags:\n- b\n# why\n- c",
        "alias: [007, 1.10]\naliases: [Bond]",
        'tags: [007, "a, b", 1.10]',
        "tags:\n- a, b # why\n- c",
    ],
)
def test_fix_skips_a_list_that_cannot_be_rewritten_losslessly(notes, frontmatter):
    files_before = notes.write({"n.md": f"---\n{frontmatter}\n---\n"}).read_files()
    findings = run_lint(notes, "--fix")
    assert notes.read_files() == files_before
    assert "legacy-field" in {finding["rule"] for finding in findings}


def test_fix_backs_up_the_note_and_reports_only_the_remaining_findings(notes):
    notes.write({"n.md": "---\ntag: a\n---\n"})
    assert run_lint(notes, "--fix", "--rule", "legacy-field") == []
    backups = notes.run("rescue", "list").stdout
    assert "n.md" in backups
    assert "lint --fix" in backups


def test_broken_links_beyond_the_suggestion_limit_are_still_reported(notes):
    links = "".join(f"[[missing {index}]]\n" for index in range(MAX_SUGGESTIONS))
    notes.write({"Volcano.md": "", "a.md": f"[[Volcanoe]]\n{links}[[Vulcano]]"})
    output = notes.run("lint", code=1).stdout
    assert output.count("does not resolve") == MAX_SUGGESTIONS + 2
    assert output.count("did you mean 'Volcano'") == 1


@pytest.mark.parametrize(
    ("value", "expected_aliases"),
    [
        ('Jo, "Smith, John"', ["Jo", "Smith, John"]),
        ("Jo, 'O'Neil, Jo', J", ["Jo", "O'Neil, Jo", "J"]),
        ("Jo, “Smith, John”", ["Jo", "Smith, John"]),
        ("O'Neil, D'Arcy", ["O'Neil", "D'Arcy"]),
    ],
)
def test_fix_does_not_split_an_alias_inside_quotes(notes, value, expected_aliases):
    notes.write({"n.md": f"---\nalias: {value}\n---\n"})
    run_lint(notes, "--fix")
    assert notes.parse_note("n.md").aliases == expected_aliases
