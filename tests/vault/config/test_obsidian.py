from vault.config.obsidian import is_template


def test_template_is_under_a_configured_or_conventionally_named_folder():
    paths = [
        "Meta/Forms/a.md",
        "x/90 - Templates/a.md",
        "Meta/Forms.md",
        "Template ideas/a.md",
        "template.md",
    ]
    assert [path for path in paths if is_template(path, ["Meta/Forms"])] == paths[:2]
