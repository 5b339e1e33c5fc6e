from pumice.agent.record_writer import MAX_BODY_LENGTH

MIGRATE = "memory", "migrate-learned-facts"


def test_list_items_are_imported_once(notes, own_home):
    (own_home / "learned-facts.md").write_bytes(
        "\ufeff# Facts\r\n\r\n## Gotchas\r\n* CI needs **TZ**\r\n  - set to UTC\r\n\r\n## Build\r\n1. Use make\r\n\r\n```\r\n- code\r\n```\r\n".encode()
    )
    assert [(record["title"], record["type"]) for record in notes.run_json(*MIGRATE)["records"]] == [
        ("CI needs TZ - set to UTC", "gotcha"),
        ("Use make", "fact"),
    ]
    assert notes.read_files() == {}
    notes.run("memory", "forget", notes.run_json(*MIGRATE, "--apply")["records"][0]["id"])
    assert notes.run_json(*MIGRATE, "--apply") == {"applied": True, "records": [], "already_there": 2}


def test_an_invalid_item_prevents_the_whole_import(notes, own_home):
    (own_home / "learned-facts.md").write_text("- Use make\n- " + "word " * (MAX_BODY_LENGTH // 4))
    notes.run(*MIGRATE, "--apply", code=2)
    assert notes.read_files() == {}
