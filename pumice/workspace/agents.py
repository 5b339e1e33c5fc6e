"""Working with coding agents: proposals from their logs, imported records, the memory mirror and hooks."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import InputError, PumiceError, validate_choice

if TYPE_CHECKING:
    from datetime import timedelta

    from pumice.agent.learn.markdown_import import ImportResult
    from pumice.agent.learn.proposals import LearnResult, Proposal, ReviewResult
    from pumice.agent.mirror import MirrorResult
    from pumice.agent.record_writer import CreatedRecord, RecordFields
    from pumice.workspace.results.agents import HookChanges, HookResult
    from vault.project import Repo

DEFAULT_MIRROR_DIRECTORY = "operator/memory"  # relative to the repository root
_DEFAULT_IMPORT_FILE = "learned-facts.md"


class AgentOperations(WorkspaceBase):
    def learn_from_logs(self, logs: Sequence[str], *, dry_run: bool = False) -> LearnResult:
        """Propose records from the chat logs at the OS paths `logs`."""
        from pumice.agent.learn.proposals import learn_from_logs

        files = [self._resolve_os_path(log).resolve() for log in logs]
        return learn_from_logs(self.vault, files, self._reporter.progress, dry_run=dry_run)

    def learn_from_recent_logs(self, max_age: timedelta, *, dry_run: bool = False) -> LearnResult:
        """Propose records from the Claude Code and Codex logs that changed within `max_age`."""
        from pumice.agent.learn.proposals import find_recent_logs, learn_from_logs

        return learn_from_logs(
            self.vault, find_recent_logs(max_age), self._reporter.progress, dry_run=dry_run
        )

    def review_proposals(
        self, *, accept_ids: Sequence[str], reject_ids: Sequence[str], fields: RecordFields, body: str | None
    ) -> ReviewResult:
        """Accept and reject proposals by ID prefix or `all`, and return those still pending."""
        from pumice.agent.learn.proposals import review_proposals

        return review_proposals(
            self.vault,
            accept_ids=accept_ids,
            reject_ids=reject_ids,
            fields=fields,
            body=body,
            working_directory=self.working_directory,
        )

    def accept_proposal(self, proposal: Proposal, fields: RecordFields) -> CreatedRecord:
        from pumice.agent.learn.proposals import accept_proposal

        return accept_proposal(self.vault, proposal, fields, None, self.working_directory)

    def reject_proposal(self, proposal: Proposal) -> None:
        from pumice.agent.learn.proposals import reject_proposal

        reject_proposal(self.vault, proposal)

    def import_markdown_records(
        self,
        file: str | None,
        read_text: Callable[[str], str],
        *,
        scope: str | None = None,
        dry_run: bool = False,
    ) -> ImportResult:
        """Create a record for each new list item of the Markdown `file`, which `read_text` reads.

        `file` defaults to a learned-facts.md in the working directory or the vault.
        """
        from pumice.agent.learn.markdown_import import import_list_items
        from vault.records import SCOPES

        store = self._load_record_store()
        scope = validate_choice(scope or "project", SCOPES, "scope")
        file = file or self._find_import_file()
        return import_list_items(
            store,
            read_text(file),
            source=Path(file).name,
            scope=scope,
            working_directory=self.working_directory,
            dry_run=dry_run,
        )

    def mirror_memory(
        self,
        directory: str | None = None,
        *,
        is_push: bool,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        dry_run: bool = False,
    ) -> MirrorResult:
        """Copy Claude Code's memory of this project to the repository's `directory`, or unless `is_push` from it.

        Does nothing in a linked worktree, which shares its memory with the main worktree.
        """
        from pumice.agent.directories import get_claude_memory_directory, resolve_mirror_directory
        from pumice.agent.mirror import MirrorRequest, MirrorResult, run_mirror

        repo = self._require_repo()
        repo_directory = resolve_mirror_directory(repo.root, directory or DEFAULT_MIRROR_DIRECTORY)
        if repo.is_linked_worktree:
            self._reporter.hint(
                f"This is a linked worktree, which shares its memory with {repo.main_root}. Mirror from there."
            )
            return MirrorResult(written=[], deleted=[], conflicts=[], skipped=[], held={})
        request = MirrorRequest(
            repo_directory=repo_directory,
            agent_directory=get_claude_memory_directory(repo.root),
            is_push=is_push,
            include=include,
            exclude=exclude,
            dry_run=dry_run,
        )
        result = run_mirror(self.vault, request)
        if not (result.written or result.deleted or result.conflicts or result.skipped or result.held):
            self._reporter.hint("The two directories already match.")
        return result

    def install_hooks(
        self, *, git: bool, claude: bool, directory: str | None = None, always_pull: bool = False
    ) -> HookChanges:
        """Add Pumice's hooks to the working directory's repository. `directory` is that of the mirror."""
        from pumice.agent.directories import resolve_mirror_directory
        from pumice.agent.hooks.installer import build_hook_command
        from pumice.workspace.results.agents import HookChanges

        repo = self._require_repo()
        repo_directory = resolve_mirror_directory(repo.root, directory or DEFAULT_MIRROR_DIRECTORY)
        mirror_directory = repo_directory.relative_to(repo.root).as_posix()
        arguments = ["--dir", mirror_directory]
        if always_pull:
            arguments.append("--always-pull")
        command = build_hook_command(self.vault, arguments)
        return HookChanges(_set_hooks(repo, command, git=git, claude=claude), mirror_directory)

    def uninstall_hooks(self, *, git: bool, claude: bool) -> HookChanges:
        """Remove Pumice's hooks from the working directory's repository. Needs no vault."""
        from pumice.workspace.results.agents import HookChanges

        return HookChanges(_set_hooks(self._require_repo(), None, git=git, claude=claude))

    def run_hook(
        self,
        event: str,
        *,
        directory: str | None = None,
        always_pull: bool = False,
        session_directory: str | None = None,
    ) -> HookResult:
        """Handle a git or Claude Code `event`. A failure becomes a message, so that it never blocks the caller.

        For a Claude Code event, `session_directory` replaces the working directory, which the agent may have left.
        """
        from pumice.agent.hooks.installer import CLAUDE_HOOKS, GIT_HOOKS
        from pumice.agent.hooks.runner import HookRunner
        from pumice.workspace.results.agents import HookResult
        from share.sync.session import format_error

        event = validate_choice(event, (*GIT_HOOKS, *CLAUDE_HOOKS.values()), "event")
        abort_commit = False
        try:
            repo = self._require_repo(None if event in GIT_HOOKS else session_directory)
            runner = HookRunner(self.vault, repo, directory or DEFAULT_MIRROR_DIRECTORY)
            if event == "pre-commit":
                abort_commit = not runner.run_pre_commit()
            elif event in GIT_HOOKS:
                runner.run_post_merge()
            else:
                runner.run_session_hook(is_start=event == "session-start", always_pull=always_pull)
        except (PumiceError, OSError) as error:
            return HookResult(event, [format_error(error)])
        return HookResult(event, runner.messages, abort_commit)

    def _require_repo(self, directory: str | None = None) -> Repo:
        """Return the git repository that contains `directory`, by default the working directory."""
        from vault.project import find_repo

        if repo := find_repo((self._working_directory / (directory or ".")).resolve()):
            return repo
        raise InputError("This is not inside a git repo. Run the command in your project.")

    def _find_import_file(self) -> str:
        base = self.working_directory
        for directory in (base, base / ".claude", base / "operator", self.vault.root):
            if (file := directory / _DEFAULT_IMPORT_FILE).is_file():
                return str(file)
        raise InputError(f"There is no {_DEFAULT_IMPORT_FILE} here or in the vault. Pass its path as FILE.")


def _set_hooks(repo: Repo, command: str | None, *, git: bool, claude: bool) -> list[Path]:
    """Install `command` in the selected hooks, or remove Pumice's if it is None. Returns the changed files."""
    from pumice.agent.hooks.installer import set_claude_hooks, set_git_hooks

    changed_files = []
    if claude:
        changed_files += set_claude_hooks(repo, command)
    if git:
        changed_files += set_git_hooks(repo, command)
    return changed_files
