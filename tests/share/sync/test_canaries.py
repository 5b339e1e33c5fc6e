"""Seeded random histories of two machines, after which no object of any remote contains a canary.

`HIDDEN` marks text that may reach `self` but no bracket. `COVERED` marks text under a never-share rule, which may
reach no remote. Set the environment variable `SEEDS` to run more histories.
"""

import os
import random
import struct
import zlib

import pytest

from tests.share.helpers import BareRepo, Machine, build_note
from vault.config.editor import update_settings
from vault.config.settings import SETTINGS_FILE

SEEDS = range(int(os.environ.get("SEEDS", 3)))
STEP_COUNT = 8
BRACKETS = ("team", "company")
NEVER_SHARE_RULES = {"share_private_paths": ["HR/", "Salary.md"], "share_private_types": ["diary"]}
PRIVATE_NOTES = ("Ann HIDDEN", "HR/Pay HIDDEN", "Diary HIDDEN")

# `{name}` is a private note, and `{wrapped}` is its name with a line break.
PRIVATE_FRAGMENTS = [
    "%% HIDDEN %%", "%%\n```\nHIDDEN\n%%", "<!-- HIDDEN -->", "<!--\n\nHIDDEN\n\n-->", "[//]: # (HIDDEN)",
    "[[{name}]]", "[[{name}|HIDDEN]]", "![[{name}#HIDDEN]]", "[HIDDEN](<{name}.md> 'HIDDEN')",
    "[HIDDEN][r]\n\n[r]: <{name}.md>", '<a href="{name}.md">HIDDEN</a>', "[[Unresolved HIDDEN]]",
    "[HIDDEN](file:///HIDDEN)", "[HIDDEN](obsidian://open?file=HIDDEN)", "%% ![[HIDDEN.png]] %%",
    "![[HR/Scan HIDDEN.png]]", "| a |\n|-|\n| [[{name}\\|HIDDEN]] |",
    # Wrapped and nested syntax
    "[[{wrapped}]]", "[a\nHIDDEN](<{name}.md>)", "[//]: # see [[{wrapped}]]", '<a href="p.md">see [[{wrapped}]]',
    "[![HIDDEN](ok.png)](<{name}.md>)", "[see [[{name}]]](https://example.org)", "%% a <!-- b --> HIDDEN %%",
    "<!-- a %% b %% HIDDEN -->", "%% `x` HIDDEN $5 %%", "^[see [[{name}]]]", "%% a[^h] %%\n\n[^h]: HIDDEN",
    "I don`t\n%% HIDDEN %%\ncan`t", "```\nls```\n\n%% HIDDEN %%\n[[{name}]]",
    # In code, only a link to a file in the vault is recognized, and the second machine lacks the covered notes.
    "`[[Ann HIDDEN]]`",
    # Plugin blocks
    '```dataview\nLIST FROM [[{name}]] OR "HR/HIDDEN"\n```', '~~~dataviewjs\ndv.pages("HIDDEN")\n~~~',
    "```tasks\npath includes HIDDEN\n```", "```query\npath:HIDDEN\n```", '```base\nfilters: file.hasLink("HIDDEN")\n```',
    "`= [[{name}]].pay`", '`$= dv.page("HIDDEN")`', "```ad-note\n[[{name}]] %% HIDDEN %%\n```",
    "````ad-tip\n```dataview\nLIST FROM #HIDDEN\n```\n````", "```mermaid\ngraph TD\n%% HIDDEN\nA-->B\n```",
]  # fmt: skip
PUBLIC_FRAGMENTS = [
    "words", "[[n0]]", "[[n1|label]]", "![[n2]]", "```\ncode\n```", "`x`",
    "![[ok.png]]", "![[photo.jpg]]", "![](photo.png)", "![[drawing.svg]]",
]  # fmt: skip
# The prefix of the first line, and that of the other lines.
CONTAINERS = [("> ", "> "), ("> [!note] Title\n> ", "> "), ("- ", "  "), ("1. item\n   - ", "     ")]
DIARY_HEADERS = [
    "---\nshare: team\ntype: diary\n---", "---\ntype: '#diary'\n---", "---\ntype: #diary\n---",
    "---\nshare: team\ntype: diary, personal\n---", "type:: diary",
]  # fmt: skip


def build_png(text):
    def encode_chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0)),
        (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + text),
        (b"IDAT", zlib.compress(b"\0\0")),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(encode_chunk(*chunk) for chunk in chunks)


def build_jpeg(text):
    """Return a JPEG with no scan data, and with `text` in its EXIF description and its XMP packet."""
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIII", 8, 1, 0x010E, 2, len(text), 26, 0) + text
    segments = (exif, b"http://ns.adobe.com/xap/1.0/\0" + text)
    return (
        b"\xff\xd8"
        + b"".join(b"\xff\xe1" + struct.pack(">H", len(data) + 2) + data for data in segments)
        + b"\xff\xd9"
    )


INITIAL_FILES = {
    "Ann HIDDEN.md": "HIDDEN",
    "Diary HIDDEN.md": "---\nshare: team\ntype: diary\n---\nCOVERED ![[Biopsy.pdf]]",
    "HR/Pay HIDDEN.md": build_note("COVERED pay"),
    "HR/Scan HIDDEN.png": "COVERED scan",
    "Salary.md": build_note("COVERED salary"),
    "Biopsy.pdf": "COVERED biopsy",
    "HIDDEN.png": "HIDDEN",
    "ok.png": build_png(b""),
    "photo.png": build_png(b"HIDDEN"),
    "photo.jpg": build_jpeg(b"HIDDEN"),
    "drawing.svg": '<svg><!-- HIDDEN --><a href="obsidian://open?file=HIDDEN"><text>box</text></a></svg>',
}


def generate_fragment(rng):
    name = rng.choice(PRIVATE_NOTES)
    template = rng.choice(PRIVATE_FRAGMENTS if rng.random() < 0.6 else PUBLIC_FRAGMENTS)
    text = template.format(name=name, wrapped=name.replace(" ", "\n"))
    while rng.random() < 0.3:
        first_prefix, other_prefix = rng.choice(CONTAINERS)
        text = first_prefix + text.replace("\n", "\n" + other_prefix)
    return text


def generate_note(rng):
    label = rng.choice([*BRACKETS, *BRACKETS, "private", "friend"])
    frontmatter = f'share: {label} # HIDDEN\npay: HIDDEN\nauthor: "[[{rng.choice(PRIVATE_NOTES)}]]"'
    marker = f"for-{label}" if label in BRACKETS else "HIDDEN"
    body = "\n\n".join(generate_fragment(rng) for _ in range(rng.randint(1, 3)))
    return f"---\n{frontmatter}\n---\n{marker}\n\n{body}\n".replace("\n", rng.choice(["\n", "\r\n"]))


def choose_file(rng, machine, content=b""):
    """Return a random visible path whose file contains `content`, or None."""
    paths = sorted(path for path, data in machine.read_visible_files().items() if content in data)
    return rng.choice(paths) if paths else None


def write_notes(rng, machine):
    machine.write({f"n{rng.randrange(16)}.md": generate_note(rng) for _ in range(8)})


def write_diary(rng, machine):
    number = rng.randrange(1000)
    machine.write({f"day{number}.md": f"{rng.choice(DIARY_HEADERS)}\nCOVERED {number}\n"})


def rename_file(rng, machine):
    if path := choose_file(rng, machine, rng.choice([b"COVERED", b"for-"])):
        machine.move_file(path, f"d{rng.randrange(1000)}/{path.rpartition('/')[2]}")


def rename_covered_directory(rng, machine):
    for directory in sorted(machine.root.glob("*HR")):
        directory.rename(directory.with_name(f"{rng.randrange(10)}{directory.name}"))


def delete_file(rng, machine):
    if path := choose_file(rng, machine, b"for-"):
        machine.delete_files(path)


def create_conflict_copy(rng, machine):
    suffix = rng.choice([".sync-conflict-20270104-101500-ABCDEFG", " (conflicted copy 2027-01-04)", " 2"])
    machine.write({f"Salary{suffix}.md": build_note("COVERED salary, edited")})


def evict_file(rng, machine):
    """Replace a file with an iCloud placeholder."""
    if path := choose_file(rng, machine, rng.choice([b"COVERED", b""])):
        directory, separator, name = path.rpartition("/")
        machine.delete_files(path).write({f"{directory}{separator}.{name}.icloud": "bplist00"})


def lose_settings(rng, machine):
    if rng.random() < 0.5:
        machine.write({SETTINGS_FILE: ""})
    else:
        (machine.root / SETTINGS_FILE).unlink(missing_ok=True)


ACTIONS = [
    write_diary, rename_file, rename_covered_directory, delete_file, create_conflict_copy, evict_file, lose_settings,
]  # fmt: skip


def assert_published_notes_exist(machine, remote):
    for remote_path in remote.list_files():
        file = machine.root / remote_path.removeprefix("ann/")
        assert file.exists() or file.with_name(f".{file.name}.icloud").exists()


@pytest.mark.parametrize("seed", SEEDS)
def test_no_published_note_contains_a_canary(tmp_path, seed):
    rng = random.Random(seed)
    notes = {f"n{index}.md": generate_note(rng) for index in range(300)}
    machine = Machine(tmp_path / "vault").write(INITIAL_FILES | notes)
    update_settings(machine.root, NEVER_SHARE_RULES)
    machine.add_destination("team", tmp_path / "team", "ann").run_sync()
    published_files = Machine(tmp_path / "team/ann").read_visible_files()
    assert len(published_files) > 40
    leaks = [
        (notes.get(path, path), data)
        for path, data in published_files.items()
        if b"HIDDEN" in path.encode() + data or b"COVERED" in data
    ]
    assert leaks == []


@pytest.mark.parametrize("seed", SEEDS)
def test_no_object_of_any_remote_contains_a_canary(tmp_path, seed):
    rng = random.Random(seed)
    remotes = {name: BareRepo(tmp_path / f"{name}.git") for name in ("self", *BRACKETS)}
    machines = [Machine(tmp_path / "one").write(INITIAL_FILES), Machine(tmp_path / "two")]
    for machine in machines:
        for name, remote in remotes.items():
            machine.add_destination(name, remote, "ann")
    update_settings(machines[0].root, NEVER_SHARE_RULES)
    for machine in machines:  # the second machine gets the rules from `self`
        assert machine.run_sync("self").error == ""

    for _ in range(STEP_COUNT):
        machine = rng.choices(machines, weights=(2, 1))[0]
        write_notes(rng, machine)
        for action in rng.sample(ACTIONS, 2):
            action(rng, machine)
        rng.choice(list(remotes.values())).set_push_rejection(enabled=rng.random() < 0.2)
        names = rng.choice([(), (), ("self",), ("team",)])
        machine.run_sync(*names, yes=rng.random() < 0.8, publish_removals=rng.random() < 0.5)

    for remote in remotes.values():
        remote.set_push_rejection(enabled=False)
    for machine in machines:
        machine.write({f"{machine.root.name}.md": build_note("for-team ![[photo.jpg]]")}).run_sync()
        assert_published_notes_exist(machine, remotes["team"])
    objects = {name: remote.dump_objects().lower() for name, remote in remotes.items()}
    assert "hidden" in objects["self"]
    assert "for-team" in objects["team"]
    forbidden_markers = {
        "self": ["covered"],
        "team": ["covered", "hidden"],  # a merge can narrow a company note to team
        "company": ["covered", "hidden", "for-team"],
    }
    for name, markers in forbidden_markers.items():
        leaked_lines = [
            line for line in objects[name].splitlines() if any(marker in line for marker in markers)
        ]
        assert leaked_lines == [], name
