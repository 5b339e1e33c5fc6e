def test_frontmatter_warnings_are_truncated_except_in_json(notes):
    notes.write({f"{number}.md": "---\na: [\n---\n" for number in range(14)})
    warnings = notes.run("reindex").stderr.splitlines()
    assert len(warnings) == 11 and "4 more" in warnings[-1]
    assert len(notes.run_json("reindex")["warnings"]) == 14
