import json

import pytest

from vault.errors import InputError

FILES = {
    "run.md": "She was running late. Happy days.\n",
    "runs.md": "It runs. The runway is wet, to be sure. Happiness!\n",
    "code.md": "Use getUserById in C++ v1.2.3, ticket QX-4471, snake_case.\nIT and R.\n",
    "sharp.md": "C# and C, ticket QX 4471, Café Straße 🌋\n",
    "cjk.md": "我喜欢间隔重复。東京タワーへ行く。한국어를 배워요. ภาษาไทยง่าย किताब\n",
    "plan/Todo.md": "---\ndue: 2031-04-09\nweight: 10\ndone: false\nwho: [Ann, '[[Bo]]']\nblank:\nmy key: x\n---\n"
    "# Top\nalpha\n\n## Sub\nbeta #job/a\n\n- [ ] gamma\n  - [x] delta\n# Next\nomega\n",
    "plan/pic.png": "",
    "Shelf.base": "views: []",
    "map.canvas": json.dumps({"nodes": [{"id": "zeta", "type": "text", "text": "first\nkappa"}]}, indent=1),
}
TODO = "plan/Todo.md"


@pytest.mark.parametrize(
    ("query", "expected_paths"),
    [
        ("running", "run.md runs.md"), ("runw", "runs.md"), ("happy", "run.md runs.md"), ("unway", ""),
        ("*unwa*", "runs.md"), ("*way", "runs.md"), ('"run"', "run.md"), ('"to be"', "runs.md"), ("late -runs", ""),
        ("user", "code.md"), ("getuserbyid", "code.md"), ("UserBy", "code.md"), ("c++", "code.md"), ("C#", "sharp.md"),
        ("v1.2.3", "code.md"), ("1.2.3", "code.md"), ("qx-4471", "code.md"), ("snake_case", "code.md"),
        ('"R"', "code.md"), ("match-case:IT", "code.md"), ("cafe strasse", "sharp.md"), ("🌋", "sharp.md"),
        ("间隔重复", "cjk.md"), ("复", "cjk.md"), ("重间", ""), ("タワー", "cjk.md"), ("한국어", "cjk.md"),
        ("ไทย", "cjk.md"), ("किताब", "cjk.md"), ("/^it \\w+\\./", "runs.md"), ("match-case:/^it/", ""),
        ('file:"Tod"', TODO), ('path:"lan/To"', TODO), ("file:.png", "plan/pic.png"), ("PATH:plan -file:png", TODO), ("pic", ""), ("shelf", "Shelf.base"),
        ("views", ""), ("kappa", "map.canvas"), ("zeta", ""), ("content:todo", ""), ("todo", TODO),
        ("tag:#JOB", TODO), ("tag:a", ""), ("tag:jo", ""), ("line:(beta tag:job)", TODO), ("line:(alpha tag:job)", ""),
        ("line:(alpha beta)", ""), ("alpha -line:(alpha beta)", TODO), ("block:(gamma delta)", ""),
        ("section:(alpha beta)", ""), ("section:(alpha section:beta)", TODO), ("section:(alpha section:omega)", ""),
        ('task:""', TODO), ("task-todo:gamma", TODO), ("task-todo:delta", ""), ("task-done:delta", TODO), ("task:x", ""),
        ("[DUE]", TODO), ("[my key:x]", TODO), ("[who:an]", TODO), ('[who:"an"]', ""), ("[who:[[Bo]]]", TODO),
        ("[weight:>9]", TODO), ("[weight:<9]", ""), ("[due:>2031-01-01]", TODO), ("[done:FALSE]", TODO),
        ("[blank:null]", TODO), ("[blank:EMPTY]", TODO), ("[(x OR who):/^a/]", TODO), ("[weight:-(10)]", ""),
        ("late OR wet sure", "run.md runs.md"), ("alpha - beta?", TODO),
    ],
)  # fmt: skip
def test_query_matches_expected_paths(notes, query, expected_paths):
    assert sorted(notes.write(FILES).search_paths(query)) == expected_paths.split()


@pytest.mark.parametrize(
    ("query", "position"),
    [("a (b", 3), ('a "b', 3), ("a)", 2), ("a OR", 5), ("/(/", 1), ("[a", 1), ("tag:", 5), ("(" * 99, 52)],
)
def test_a_syntax_error_reports_the_character_position(notes, query, position):
    with pytest.raises(InputError, match=f"character {position}:"):
        notes.search_paths(query)


def test_a_slow_regex_times_out_and_an_oversized_one_is_rejected(notes, monkeypatch):
    monkeypatch.setattr("vault.jsregex.SEARCH_TIMEOUT", 0.05)
    notes.write({"a.md": "a" * 60 + "!"})
    for query, message in [("/(a|aa)+$/", "stopped"), ("/((a{999}){999}){999}/", "multiply")]:
        with pytest.raises(InputError, match=message):
            notes.search_paths(query)


def test_ranking_prefers_name_then_alias_heading_tag_body_and_prefix(notes):
    filler = "other words here " * 5
    notes.write(
        {
            "6 prefix.md": f"lavatory {filler}", "5 body.md": f"lava {filler}", "4 tag.md": f"#lava {filler}",
            "3 heading.md": f"# Lava\n{filler}", "Lava flows.md": filler, "Lava.md": filler * 50,
            "1 alias.md": f"---\naliases: [lava]\n---\n{filler}",
        }
    )  # fmt: skip
    assert notes.search_paths("lava") == [
        "Lava.md",
        "1 alias.md",
        "Lava flows.md",
        "3 heading.md",
        "4 tag.md",
        "5 body.md",
        "6 prefix.md",
    ]


def test_fuzzy_search_applies_only_to_plain_words(notes):
    notes.write({"a.md": "volcano eruption #x", "b.md": "volcano glacier"})
    results = notes.search("volcnao erupton")
    assert (results.relaxed, [hit.path for hit in results.hits]) == (True, ["a.md", "b.md"])
    assert notes.search_paths("volcnao -glacier", exact=False) == ["a.md"]
    assert notes.search_paths("eruption glacier tag:x", exact=False) == ["a.md"]
    for query in ('"volcnao"', "content:volcnao", "volcano tag:none", "zzzzqq"):
        assert (notes.search(query).total, notes.search(query).relaxed) == (0, False)
    assert notes.search_paths("volcnao") == []


def test_a_snippet_locates_and_highlights_the_match_in_prose(notes):
    notes.write(
        {
            "a.md": "---\r\nx: crème\r\n---\r\n%% crème %%\r\n## **Two**\r\n- See [[n|the Crème]] **now**\r\n",
            **FILES,
        }
    )
    snippet = notes.search("creme").hits[0].snippet
    assert (snippet.heading, snippet.line, snippet.column, snippet.text) == (
        "Two",
        6,
        15,
        "See the Crème now",
    )
    assert [snippet.text[start:end] for start, end in snippet.highlights] == ["Crème"]
    assert notes.search("kappa").hits[0].snippet.line == 6
    assert notes.search("task-done:delta").hits[0].snippet.line == 16


def test_language_and_ignore_filter_changes_apply_to_the_next_search(notes):
    notes.write({"Old/a.md": "Häuser", "b-tmp.md": "Häuser", "c.md": "Kindern"})
    assert notes.search_paths("kindes") == []
    notes.write(
        {
            ".pumice/config.toml": 'language = "German"',
            ".obsidian/app.json": '{"userIgnoreFilters": ["old/", "/tmp/"]}',
        }
    )
    assert notes.search_paths("kindes OR hauser") == ["c.md"]


def test_type_and_tag_filters_and_name_sort(notes):
    notes.write({"b.md": "---\ntype: Book\ntags: [x/y]\n---\nw w", "z/a.md": "---\ntype: film\n---\nw #x"})
    assert notes.search_paths("w", types=["book"]) == notes.search_paths("w", tags=["#x/y"]) == ["b.md"]
    assert notes.search_paths("w", tags=["x"], sort="name") == ["z/a.md", "b.md"]


@pytest.mark.parametrize(
    ("language", "query", "text"),
    [
        ("french", "arriver", "arrivée"),
        ("french", "mangée", "manger"),
        ("portuguese", "informação", "informações"),
        ("russian", "новая", "новый"),
    ],
)
def test_accent_dependent_stems_match(notes, language, query, text):
    notes.write({".pumice/config.toml": f'language = "{language}"', "a.md": text})
    assert notes.search_paths(query) == ["a.md"]


def test_boundary_cases_of_phrases_names_and_identifiers(notes):
    notes.write(
        {
            "a.md": "_anchor links_ Brand™ user_id v1.2.30 v1.2.30",
            "[draft] plan.md": "so v1.2.3 " + "it is " * 50,
            **FILES,
        }
    )
    assert notes.search_paths('"anchor links" "brand" -"user"') == ["a.md"]
    assert notes.search_paths("[draft] plan") == ["[draft] plan.md"]
    assert notes.search_paths("v1.2.3")[-1] == "a.md"
    assert notes.search_paths("[due:>2030] [due:<2032]") == [TODO]
    assert notes.search_paths("/a{,2}/ OR /\\Z{3}/") == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("\u05e9\u05b8\u05c2\u05e8\u05b8\u05d4", "\u05e9\u05e8\u05d4"),  # sin dot
        ("\u05db\u05c7\u05dc", "\u05db\u05dc"),  # qamats qatan
        ("\u0643\u062a\u0640\u0640\u0627\u0628", "\u0643\u062a\u0627\u0628"),  # kashida
        ("\u0647\u0670\u0630\u0627", "\u0647\u0630\u0627"),  # superscript alef
        ("data\u2060base", "database"),
        ("a follow\u2011up call", '"follow-up call"'),
        ("a follow-up call", '"follow\u2011up call"'),
        ("pages 10\u201320", "10-20"),
    ],
)
def test_optional_marks_and_hyphen_variants_are_folded(notes, text, query):
    notes.write({"a.md": text, "b.md": "other"})
    assert [hit["path"] for hit in notes.run_json("search", query, "--exact")["hits"]] == ["a.md"]


BASE64_LINE = "AAAA/kiln+" * 7


@pytest.mark.parametrize(
    "markup",
    [
        f"![plan](data:image/png;base64,{BASE64_LINE}==)",
        f"# Plan ![](data:image/png;base64,{BASE64_LINE})",
        f"[plan]: <data:image/svg+xml;charset=utf-8;base64,{BASE64_LINE}>",
        f'<img src="data:image/png;base64,{BASE64_LINE}\n{BASE64_LINE}\n/kiln=">',
        f"![plan](data:image/svg+xml,%3Csvg%20id=%22{BASE64_LINE}%22/%3E)",
    ],
)
def test_data_uri_payload_is_not_searchable(notes, markup):
    notes.write({"a.md": f"{markup}\n\nGlaze twice.\n", "b.md": "The kiln is hot."})
    assert notes.search_paths("kiln") == notes.search_paths("/kiln/") == ["b.md"]
    (hit,) = notes.run_json("recall", "glaze")["hits"]
    assert "Glaze twice." in hit["text"] and "AAAA" not in json.dumps(hit)
