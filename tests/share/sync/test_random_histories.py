"""Seeded random histories against real bare repos."""

import os
import random
from contextlib import suppress

import pytest

from index.record_store import RecordStore
from pumice.agent import record_writer
from share.sync.consent import OptInRequest, apply_opt_in
from tests.share.helpers import BareRepo, Machine
from vault.config.editor import update_settings
from vault.errors import RefusedError
from vault.project import Project
from vault.records import SCOPES, SENSITIVITIES, Event, Record, RecordState

SEEDS = range(int(os.environ.get("SEEDS", 4)))
PRIVATE_FRAGMENTS = [
    "%% {canary} %%", "\n%%\n```\n{canary}\n%%\n", "<!-- {canary} -->", "\n<!--\n\n{canary}\n\n-->\n", "[[{name}]]", "[[{name}|{canary}]]", "![[{name}#{canary}]]",
    "[{canary}]({name}.md)", "[{canary}](<./{name}.md> '{canary}')", "[{canary}][r]\n\n[r]: {name}.md\n", '<a href="{name}.md">{canary}</a>', "[[{canary} unresolved|{canary}]]",
    "%% ![[CANARY.png]] %%", "![[HR/CANARY scan.png]]", "[{canary}](file:///{canary})", "\n> [!note] [[{name}]]\n", "\n| a |\n|-|\n| [[{name}\\|{canary}]] |\n",
]  # fmt: skip
PUBLIC_FRAGMENTS = [
    "words",
    "[[n0]]",
    "[[n1|label]]",
    "![[n2]]",
    "![[ok.png]]",
    "\n```\ncode\n```\n",
    "\n\n",
    "`x`",
]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_git_object_on_a_shared_remote_contains_private_text(tmp_path, seed):
    rng = random.Random(seed)
    remotes = {name: BareRepo(tmp_path / f"{name}.git") for name in ("team", "company", "global")}
    machine = Machine(tmp_path / "vault").write(
        {"CANARY.png": "CANARY", "HR/CANARY scan.png": "CANARY", "ok.png": "ok"}
    )
    for name, remote in remotes.items():
        machine.add_destination(name, remote, "ann")
    update_settings(machine.root, {"share_private_paths": ["hr/"], "share_private_types": ["diary"]})

    def write_random_notes():
        private_name = f"CANARY{rng.randrange(3)}"
        label = rng.choice(["team", "team", "company", "global", "private", "friend"])
        private_path = rng.choice([f"{private_name}.md", f"HR/{private_name}.md"])
        private_frontmatter = (
            f"share: {label}\ntype: {'x' if '/' in private_path else 'diary'}"
            if rng.random() < 0.5
            else "title: CANARY"
        )
        parts = [
            rng.choice(rng.choice([PRIVATE_FRAGMENTS, PUBLIC_FRAGMENTS])).format(
                canary="CANARY", name=private_name
            )
            for _ in range(6)
        ]
        frontmatter = f'share: {label} # CANARY\npay: CANARY\nsource: /CANARY\nauthor: "[[{private_name}]]"\naliases: [[[{private_name}]]]'
        own_text = "CANARY" if label in ("private", "friend") else f"for-{label}"
        text = f"---\n{frontmatter}\n---\n{own_text} {' '.join(parts)}\n"
        machine.write(
            {
                private_path: f"---\n{private_frontmatter}\n---\nCANARY",
                f"n{rng.randrange(4)}.md": text.replace("\n", rng.choice(["\n", "\r\n"])),
            }
        )

    for _ in range(8):
        for _ in range(3):
            write_random_notes()
        rng.choice(list(remotes.values())).set_push_rejection(enabled=rng.random() < 0.3)
        machine.run_sync(yes=rng.random() < 0.8, publish_removals=True)
    remotes["team"].set_push_rejection(enabled=False)
    machine.write({"last.md": "---\nshare: team\n---\nfor-team [[n0]]"}).run_sync()
    objects = {name: remote.dump_objects() for name, remote in remotes.items()}
    assert "for-team" in objects["team"]
    for name, content in objects.items():
        assert "canary" not in content.lower()
        assert not [other for other in remotes if other != name and f"for-{other}" in content]


@pytest.mark.parametrize("seed", SEEDS)
def test_three_machines_converge_and_lose_no_version(tmp_path, self_remote, kill_after_steps, seed):
    rng = random.Random(seed)
    machines = [Machine(tmp_path / f"m{n}").add_destination("self", self_remote) for n in range(3)]
    replaced_versions = {machine: set() for machine in machines}
    for step in range(40):
        machine = rng.choice(machines)
        path = rng.choice(["a.md", "b.md", "d/c.md", "p.png"])
        action = rng.random()
        lines = machine.read_visible_files().get(path, b"1\n2\n3\n4\n").splitlines(keepends=True)
        if action < 0.45:
            line_index = rng.randint(0, len(lines))
            lines[line_index : line_index + rng.randrange(2)] = [b"turn %d\n" % step]
            machine.write({path: b"".join(lines)})
        elif action < 0.55 and path in machine.read_visible_files():
            machine.delete_files(path)
        else:
            before = set(machine.read_visible_files().values())
            with kill_after_steps(rng.randrange(1, 14) if rng.random() < 0.4 else 999):
                machine.run_sync(publish_removals=True)
            replaced_versions[machine] |= before - set(machine.read_visible_files().values())
    for machine in machines * 3:
        before = set(machine.read_visible_files().values())
        assert machine.run_sync(publish_removals=True).error == ""
        replaced_versions[machine] |= before - set(machine.read_visible_files().values())
    assert (
        machines[0].read_visible_files()
        == machines[1].read_visible_files()
        == machines[2].read_visible_files()
    )
    assert [machine.run_sync().status for machine in machines] == ["idle"] * 3
    for machine in machines:
        assert replaced_versions[machine] <= set(machine.read_backups())


@pytest.mark.parametrize("seed", SEEDS)
def test_three_members_converge_on_records_and_publish_no_private_one(tmp_path, seed):
    rng = random.Random(seed)
    remote = BareRepo(tmp_path / "team.git") if seed % 2 else tmp_path / "folder"
    members = [Machine(tmp_path / name).add_destination("team", remote, name) for name in ("ann", "bo", "cy")]
    for step in range(45):
        member, action = rng.choice(members), rng.random()
        store = RecordStore(member.load_snapshot())
        own_records = [record for record in store.records.values() if not record.author]
        scope = rng.choice(SCOPES)
        sensitivity = rng.choice([*SENSITIVITIES, "internal"])
        opt_in = rng.random() < 0.8
        is_publishable = (
            opt_in and scope not in ("session", "client") and sensitivity in ("public", "internal")
        )
        fields = {
            "title": f"{'open' if is_publishable else 'CANARY'} {step}",
            "scope": scope,
            "sensitivity": sensitivity,
        }
        with suppress(RefusedError):
            if action < 0.5:
                if own_records and action < 0.15:
                    record = record_writer.supersede_record(
                        store, rng.choice(own_records).id, record_writer.RecordFields(**fields), "", tmp_path
                    ).record
                else:
                    record = record_writer.add_record(member.vault, Record(**fields), "", Project("p"))
                if (
                    opt_in
                ):  # pass a scope and state that `apply_opt_in` accepts, so that only the gate can reject
                    user_record = record._replace(scope="user")
                    apply_opt_in(
                        member.vault,
                        [(user_record, RecordState("active", "public", ()))],
                        OptInRequest("team", "x", "y"),
                    )
            elif action < 0.56 and own_records:
                record_writer.add_event(member.vault, Event("forget", rng.choice(own_records).id))
            elif action < 0.62 and store.records:
                record_writer.raise_sensitivity(
                    store, rng.choice(list(store.records.values())), rng.choice(SENSITIVITIES)
                )
            else:
                member.run_sync(pull=rng.random() < 0.8, push=rng.random() < 0.8)
    for member in members * 3:
        member.run_sync()
    stores = [RecordStore(member.load_snapshot()) for member in members]
    published_ids = {record.id for store in stores for record in store.records.values() if record.author}
    views = [
        {
            record.id: (record.title, record.type, store.get_state(record))
            for record in store.records.values()
            if record.id in published_ids
        }
        for store in stores
    ]
    assert views[0] == views[1] == views[2] != {}
    assert "CANARY" not in (remote.dump_objects() if seed % 2 else str(Machine(remote).read_files()))
