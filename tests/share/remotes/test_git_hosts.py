"""Addresses, branches, object formats, authentication and error messages of git remotes."""

import base64
import os
import subprocess
import tempfile

import pytest

from share.local_config import create_destination
from share.sync.setup import add_destination
from tests.helpers import run_git, run_pumice
from tests.share.helpers import BareRepo, Machine, build_note
from vault.errors import InputError


def write_script(file, body):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)
    return file


def set_global_config(tmp_path, monkeypatch, text):
    (tmp_path / "gitconfig").write_text(text)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))


def select_branch(machine, remote, branch):
    destination = create_destination(machine.vault, "team", str(remote.path), "ann", "full", False, branch)
    add_destination(machine.vault, destination)


@pytest.fixture
def fake_ssh(tmp_path):
    """Runs the remote command locally in `tmp_path`, and logs its arguments to `ssh.log`."""
    body = f"""cd '{tmp_path}'; echo "$*" >> ssh.log
case " $* " in *" -G "*) cat ssh.options; exit;; esac
for command; do :; done; exec sh -c "$command" """
    (tmp_path / "ssh.options").write_text("user ann\n")
    return write_script(tmp_path / "bin/ssh", body)


@pytest.mark.parametrize(
    ("remote", "is_directory"),
    [("nas:notes", False), ("nas:", False), ("nas:my notes", False), ("[::1]:n", False), ("./a:b", True)],
)
def test_a_colon_before_any_slash_names_a_host(notes, remote, is_directory, tmp_path, monkeypatch):
    (tmp_path / "cwd").mkdir()
    monkeypatch.chdir(tmp_path / "cwd")
    assert create_destination(notes.vault, "self", remote, "", "full", False).is_directory is is_directory


def test_a_drive_letter_is_not_a_host(notes):
    with pytest.raises(InputError, match="drive letter"):
        create_destination(notes.vault, "self", "C:\\notes", "", "full", False)


@pytest.mark.parametrize("prefix", ["work:", "work/"])
def test_an_insteadof_shorthand_is_a_git_remote(tmp_path, monkeypatch, team, prefix):
    set_global_config(tmp_path, monkeypatch, f'[url "{tmp_path}/"]\ninsteadOf = {prefix}\n')
    Machine(tmp_path / "a").write({"a.md": "a"}).add_destination("self", f"{prefix}team.git").run_sync()
    assert team.list_files() == ["a.md"]


def test_a_hasconfig_include_applies(tmp_path, monkeypatch, team, fake_ssh):
    (tmp_path / "included").write_text(f"[core]\nsshCommand = {fake_ssh}\n")
    config = '[core]\nsshCommand = false\n[includeIf "hasconfig:remote.*.url:nas:*"]\npath = included\n'
    set_global_config(tmp_path, monkeypatch, config)
    Machine(tmp_path / "a").write({"a.md": "a"}).add_destination("self", "nas:team.git").run_sync()
    assert team.list_files() == ["a.md"]


@pytest.mark.parametrize("has_user_control_path", [False, True])
def test_ssh_commands_share_a_control_socket(tmp_path, monkeypatch, team, fake_ssh, has_user_control_path):
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")
    monkeypatch.setenv("GIT_SSH_COMMAND", str(fake_ssh))
    monkeypatch.setenv("SSH_ASKPASS", "false")
    if has_user_control_path:
        (tmp_path / "ssh.options").write_text("controlpath /run/own\n")
    Machine(tmp_path / "a").write({"a.md": "a"}).add_destination("self", "nas:team.git").run_sync()
    sockets = [word for word in (tmp_path / "ssh.log").read_text().split() if word.startswith("ControlPath=")]
    assert team.list_files() == ["a.md"]
    assert (len(sockets), len(set(sockets))) == ((0, 0) if has_user_control_path else (3, 1))


def test_askpass_is_called_once_per_sync(tmp_path, monkeypatch, team, site):
    def serve_git(request):
        if request.headers["Authorization"] != "Basic " + base64.b64encode(b"ann:hunter2").decode():
            return 401, {"WWW-Authenticate": "Basic"}, b""
        path, _, query = request.path.partition("?")
        environment = {
            **os.environ,
            "GIT_PROJECT_ROOT": str(tmp_path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ann",
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
        }
        output = subprocess.check_output(
            ["git", "http-backend"], input=getattr(request, "body", b""), env=environment
        )
        header, _, body = output.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in header.decode().splitlines()), body

    for name in ("info/refs", "git-upload-pack", "git-receive-pack"):
        site.pages[f"/team.git/{name}"] = serve_git
    prompt_log = tmp_path / "prompts"
    askpass = write_script(tmp_path / "askpass", f"echo \"$1\" >> '{prompt_log}'; echo hunter2")
    monkeypatch.setenv("GIT_ASKPASS", str(askpass))
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")
    machine = Machine(tmp_path / "a").add_destination("self", site.url.replace("//", "//ann@") + "/team.git")
    for sync_count, path in enumerate(("a.md", "b.md"), 1):
        assert machine.write({path: path}).run_sync().pushed == [path]
        assert len(prompt_log.read_text().splitlines()) == sync_count


def test_the_reason_of_the_server_is_reported(ann, team):
    body = "echo 'error: GH013: rule violations found'; echo; printf '\\033[31m- Commits must be signed\\n'; exit 1"
    write_script(team.path / "hooks/pre-receive", body)
    error = ann.write({"a.md": build_note("a")}).run_sync().error
    assert "GH013: rule violations found - Commits must be signed (pre-receive hook declined)" in error
    assert "\x1b" not in error


def test_a_new_default_branch_is_followed(ann, team):
    ann.write({"a.md": build_note("a"), "b.md": build_note("b")}).run_sync()
    run_git(team.path, "branch", "trunk", "HEAD")
    run_git(team.path, "symbolic-ref", "HEAD", "refs/heads/trunk")
    assert ann.write({"a.md": "private"}).run_sync().retracted == ["a.md"]
    assert team.list_files() == ["ann/b.md"]


def test_a_default_branch_without_the_last_tip_blocks_until_a_branch_is_selected(ann, team):
    ann.write({"a.md": build_note("a")}).run_sync()
    run_git(team.path, "branch", "trunk", "HEAD")
    ann.write({"b.md": build_note("b")}).run_sync()
    run_git(team.path, "symbolic-ref", "HEAD", "refs/heads/trunk")
    report = ann.write({"c.md": build_note("c")}).run_sync()
    assert report.status == "blocked"
    assert "from 'main' to 'trunk'" in report.error
    select_branch(ann, team, "main")
    assert ann.run_sync().pushed == ["c.md"]
    assert team.list_files() == ["ann/a.md"]


def test_the_branch_option_applies_to_init_and_restore(tmp_path, team):
    team.commit_entries({"README.md": (100644, b"code")})
    machine = Machine(tmp_path / "a").write({"a.md": "a"})
    machine.run("sync", "init", "self", team.path, "--branch", "notes")
    machine.run_sync()
    run_pumice("sync", "restore", team.path, tmp_path / "b", "--branch", "notes")
    assert [file.name for file in (tmp_path / "b").glob("*.md")] == ["a.md"]
    assert team.list_files() == ["README.md"]


@pytest.mark.parametrize("branch", ["a..b", "a:b", "*", "HEAD"])
def test_an_invalid_branch_name_is_refused(ann, team, branch):
    with pytest.raises(InputError, match="--branch"):
        select_branch(ann, team, branch)


def test_a_sha256_remote_syncs_and_merges(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DEFAULT_HASH", "sha256")
        remote = BareRepo(tmp_path / "sha256.git")
    one, two = (Machine(tmp_path / name).add_destination("self", remote) for name in ("one", "two"))
    assert one.write({"n.md": "a\nb\nc\n"}).run_sync().pushed == ["n.md"]
    assert len(remote.get_tip().strip()) == 64
    two.run_sync()
    two.write({"n.md": "A\nb\nc\n"}).run_sync()
    assert one.write({"n.md": "a\nb\nC\n"}).run_sync().conflicts == []
    two.run_sync()
    assert two.read("n.md") == "A\nb\nC\n"
    assert one.run_sync().status == "idle"
    for index, options in enumerate(([], ["--sha", remote.get_tip()[:10]])):
        reader = Machine(tmp_path / f"reader{index}")
        reader.run("ingest", remote.path.as_uri(), *options)
        assert any(b"n.md" in data for data in reader.read_visible_files().values())


def test_a_reftable_cache_repo_with_a_stale_lock_is_replaced(ann, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    ann.write({"a.md": build_note("a")}).run_sync()
    reftable_directory = ann.vault.state_directory / "sync/team/repo.git/reftable"
    reftable_directory.mkdir()
    (reftable_directory / "tables.list.lock").touch()
    assert ann.write({"a.md": build_note("b")}).run_sync().pushed == ["a.md"]
    assert not reftable_directory.exists()
