"""`pumice sync`: exchanges notes with the user's other machines and with other people."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from pumice.cli import sync_renderer, terminal
from pumice.cli.bootstrap import TERMINAL_REPORTER, open_workspace
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line
from pumice.workspace.api import Workspace
from vault.errors import OperationError, RefusedError
from vault.paths import parse_os_path
from vault.root import Vault

if TYPE_CHECKING:
    from pumice.workspace.results.sync import (
        AdoptResult,
        Allowlist,
        RemovedDestinations,
        SkipResult,
        SyncResult,
    )


class _SyncGroup(TyperGroup):
    """Makes `run` the default subcommand: `pumice sync team --yes` means `pumice sync run team --yes`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not (args and self._is_subcommand(args[0])):
            args = ["run", *args]
        return super().parse_args(ctx, args)

    def _is_subcommand(self, argument: str) -> bool:
        """Return True also for a misspelled subcommand, so that Typer suggests the right one."""
        from share.local_config import DESTINATION_NAMES

        if argument in (*self.commands, "-h", "--help"):
            return True
        if argument in DESTINATION_NAMES or argument.startswith("-"):
            return False
        return bool(get_close_matches(argument, self.commands, cutoff=0.75))


app = create_app("sync", "Pull, then push: with your own machines, a team, a company or the world.")
app.group_class = _SyncGroup

DestinationArgument = Annotated[
    str | None, typer.Argument(metavar="[DEST]", help="self, team, company or global. Default: all.")
]
YesOption = Annotated[
    bool, typer.Option("--yes", "-y", help="Confirm a first push, new paths and mass removals.")
]
RemovalsOption = Annotated[
    bool, typer.Option("--publish-removals", help="Also remove from self what was deleted here.")
]
ScopesOption = Annotated[
    list[str] | None, typer.Option("--scope", metavar="SCOPE", help="Add only memory records of this scope.")
]
BranchOption = Annotated[
    str | None, typer.Option("--branch", metavar="NAME", help="A branch other than the remote's default.")
]
PathArgument = Annotated[str, typer.Argument(metavar="PATH", help="A file or folder of the vault.")]


@app.command(epilog="Example: pumice sync init team git@example.org:crew/notes.git --member ann")
def init(
    name: Annotated[str, typer.Argument(metavar="DEST", help="self, team, company or global.")],
    remote: Annotated[str, typer.Argument(metavar="REMOTE", help="A git remote, or a plain folder.")],
    member: Annotated[str | None, typer.Option(metavar="NAME", help="Your name there. Not for self.")] = None,
    mode: Annotated[
        str, typer.Option("--mode", metavar="MODE", help="full, off, or for self artifacts-only.")
    ] = "full",
    stage: Annotated[
        bool, typer.Option("--stage", help="For a folder in a repo: `git add` what is written.")
    ] = False,
    branch: BranchOption = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Forget the last sync, as after a rewritten history.")
    ] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record a destination. Nothing is sent."""
    result = _open_workspace(vault).add_destination(
        name, remote, member=member or "", mode=mode, stage=stage, reset=reset, branch=branch or ""
    )
    print_result(result, sync_renderer.render_added_destination, as_json=as_json)


@app.command("push", help="Send what may leave.", epilog="Example: pumice sync push self --publish-removals")
@app.command(
    "run",
    help="Pull, then push. This is what `pumice sync` alone does.",
    epilog="Example: pumice sync --dry-run",
)
def run_or_push(
    ctx: typer.Context,
    name: DestinationArgument = None,
    yes: YesOption = False,
    publish_removals: RemovalsOption = False,
    scopes: ScopesOption = None,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    from share.sync.session import SyncOptions

    options = SyncOptions(
        pull=ctx.info_name == "run",
        dry_run=dry_run,
        publish_removals=publish_removals,
        scopes=[scope for value in scopes or () for scope in value.split(",")],
        confirm=_confirm_always if yes else sync_renderer.confirm_paths,
    )
    _finish_sync(_open_workspace(vault).sync_destinations(name, options), dry_run=dry_run, as_json=as_json)


@app.command(epilog="Example: pumice sync pull team --dry-run")
def pull(
    name: DestinationArgument = None,
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take in what others, or your other machines, have sent."""
    from share.sync.session import SyncOptions

    options = SyncOptions(
        push=False, dry_run=dry_run, confirm=_confirm_always if yes else sync_renderer.confirm_paths
    )
    _finish_sync(_open_workspace(vault).sync_destinations(name, options), dry_run=dry_run, as_json=as_json)


@app.command(epilog="Example: pumice sync status")
def status(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show what is pending or held, without using the network."""
    print_result(_open_workspace(vault).get_sync_overview(), sync_renderer.render_overview, as_json=as_json)


@app.command(epilog="Example: pumice sync restore git@example.org:ann/vault.git ~/Notes")
def restore(
    remote: Annotated[
        str, typer.Argument(metavar="REMOTE", help="The remote that another machine uses as self.")
    ],
    directory: Annotated[str, typer.Argument(metavar="DIR", help="Where the vault goes.")],
    branch: BranchOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rebuild a vault on a new machine."""
    workspace = Workspace(Vault(parse_os_path(directory)), Path(), TERMINAL_REPORTER)
    _finish_sync(
        workspace.restore_vault(remote, sync_renderer.confirm_paths, branch or ""),
        dry_run=False,
        as_json=as_json,
    )


@app.command(epilog="Example: pumice sync adopt ~/Documents/Notes")
def adopt(
    previous_directory: Annotated[
        str, typer.Argument(metavar="OLD_DIR", help="Where this vault used to be.")
    ],
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go on syncing after the vault was moved or renamed."""
    result = _open_workspace(vault).adopt_state(previous_directory)
    print_result(result, _render_adopt_result, as_json=as_json)
    for file in result.skipped_files:
        terminal.print_warning(f"{file} was not moved, because this vault already has its own.")
    terminal.print_hint("The next push asks once. If you use hooks, run `pumice hooks install` again.")


@app.command(epilog='Example: pumice sync skip "Big scans/"')
def skip(path: PathArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Leave a file or folder out of every sync from this machine."""
    print_result(_open_workspace(vault).set_skipped(path, skipped=True), _render_skip_result, as_json=as_json)


@app.command(epilog='Example: pumice sync unskip "Big scans/"')
def unskip(path: PathArgument, vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Let a file sync again that is skipped, or that another machine retracted or changed."""
    print_result(
        _open_workspace(vault).set_skipped(path, skipped=False), _render_skip_result, as_json=as_json
    )


@app.command(epilog="Example: pumice sync allow '*.csv'")
def allow(
    pattern: Annotated[str, typer.Argument(metavar="PATTERN", help="In gitignore style.")],
    remove: Annotated[bool, typer.Option("--remove", help="Take the pattern off the allowlist.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sync more file types with self."""
    print_result(
        _open_workspace(vault).update_allowlist(pattern, remove=remove), _render_allowlist, as_json=as_json
    )


@app.command(epilog="Example: pumice sync receipts --verify")
def receipts(
    verify: Annotated[bool, typer.Option("--verify", help="Check that none was changed or removed.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """List every push that was attempted, with its files and their hashes."""
    result = _open_workspace(vault).list_receipts(verify=verify)
    print_result(result, sync_renderer.render_receipts, as_json=as_json)
    if result.chain_error:
        terminal.print_error(f"{result.file}: {result.chain_error}.")
        raise typer.Exit(1)


@app.command(epilog="Example: pumice sync uninstall team")
def uninstall(
    name: DestinationArgument = None, vault: VaultOption = None, as_json: JsonOption = False
) -> None:
    """Forget destinations on this machine. Every note stays, here and there."""
    print_result(
        _open_workspace(vault).remove_destinations(name), _render_removed_destinations, as_json=as_json
    )


def _open_workspace(vault_option: str | None) -> Workspace:
    """Open the workspace without the sync warning, which only tells the user to run these commands."""
    return open_workspace(vault_option, show_sync_warning=False)


def _confirm_always(question: str, paths: Sequence[str]) -> bool:
    return True


def _finish_sync(result: SyncResult, *, dry_run: bool, as_json: bool) -> None:
    """Print `result`, and exit with the code for its most severe status."""
    from share.sync.report import SyncStatus

    print_result(result, partial(sync_renderer.render_sync_result, dry_run=dry_run), as_json=as_json)
    if result.status in (SyncStatus.ERROR, SyncStatus.PUSH_FAILED):
        raise typer.Exit(OperationError.exit_code)
    if result.status in (SyncStatus.BLOCKED, SyncStatus.HELD):
        raise typer.Exit(RefusedError.exit_code)


def _render_adopt_result(result: AdoptResult) -> None:
    names = ", ".join(result.destination_names) or "nothing"
    print_line(f"This vault now syncs with {names}, and has its receipts and rescued versions.")


def _render_skip_result(result: SkipResult) -> None:
    path = sanitize_line(result.path)
    if result.is_skipped:
        print_line(path, " is skipped. What was sent before stays there; relabel a note to retract it.")
    else:
        print_line(path, " syncs again.")


def _render_allowlist(allowlist: Allowlist) -> None:
    patterns = ", ".join(allowlist.patterns) or "nothing"
    print_line("Besides notes, canvases, bases and attachments, self syncs: ", patterns)


def _render_removed_destinations(result: RemovedDestinations) -> None:
    names = ", ".join(result.names) or "anything"
    print_line(f"No longer syncing with {names}. Every note, receipt and rescued version stays.")
