"""`pumice hooks`: runs sync and mirror at a commit, a merge, or the start and end of an agent's session."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.commands.mirror import DirectoryOption
from pumice.cli.options import JsonOption, VaultOption, create_app
from pumice.cli.terminal import print_line, print_result, sanitize_line
from vault.errors import InputError

if TYPE_CHECKING:
    from pumice.workspace.results.agents import HookChanges

app = create_app("hooks", "Run sync or mirror from git or Claude Code.")
_MAX_SYSTEM_MESSAGES = 10
GitOption = Annotated[
    bool, typer.Option("--git", help="Export before a commit, stop secrets, and import after a merge.")
]
ClaudeOption = Annotated[
    bool, typer.Option("--claude", help="Mirror and sync when Claude Code starts and ends.")
]
AlwaysPullOption = Annotated[
    bool, typer.Option("--always-pull", help="Pull from remotes at every start, not once a day.")
]


@app.command(epilog="Example: pumice hooks install --git --claude")
def install(
    git: GitOption = False,
    claude: ClaudeOption = False,
    always_pull: AlwaysPullOption = False,
    directory: DirectoryOption = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add hooks to this repo, keeping those that it has."""
    if not (git or claude):
        raise InputError("Select the hooks to install: --git, --claude or both.")
    result = open_workspace(vault).install_hooks(
        git=git, claude=claude, directory=directory, always_pull=always_pull
    )
    print_result(result, _render_changes, as_json=as_json)
    if claude:
        terminal.print_hint(
            "When a session ends, Claude Code's memory of this project is copied to "
            f"{result.mirror_directory}/ for you to commit."
        )


@app.command(epilog="Example: pumice hooks uninstall")
def uninstall(
    git: GitOption = False,
    claude: ClaudeOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove Pumice's hooks, and no others. Default: both kinds."""
    if not (git or claude):
        git = claude = True
    print_result(
        open_workspace(vault).uninstall_hooks(git=git, claude=claude), _render_changes, as_json=as_json
    )


@app.command(epilog="Example: pumice hooks run session-start")
def run(
    event: Annotated[
        str,
        typer.Argument(
            metavar="EVENT", help="pre-commit, post-merge, post-rewrite, session-start or session-end."
        ),
    ],
    always_pull: AlwaysPullOption = False,
    directory: DirectoryOption = None,
    vault: VaultOption = None,
) -> None:
    """Do what an installed hook does. It fails only to stop a commit that holds a secret."""
    from pumice.agent.hooks.installer import ABORT_COMMIT_EXIT_CODE

    result = open_workspace(vault, show_sync_warning=False).run_hook(
        event,
        directory=directory,
        always_pull=always_pull,
        session_directory=os.environ.get("CLAUDE_PROJECT_DIR"),
    )
    messages = [f"pumice: {message}" for message in result.messages]
    for message in messages:
        terminal.print_warning(message)
    if messages and result.event == "session-start":
        # Claude Code hides the stderr of a hook that succeeds, and gives plain stdout to the model.
        terminal.print_json({"systemMessage": "\n".join(map(sanitize_line, messages[:_MAX_SYSTEM_MESSAGES]))})
    if result.abort_commit:
        raise typer.Exit(ABORT_COMMIT_EXIT_CODE)


def _render_changes(result: HookChanges) -> None:
    for file in result.changed_files:
        print_line(f"changed {os.path.relpath(file)}")
    if not result.changed_files:
        print_line("Nothing to change.")
