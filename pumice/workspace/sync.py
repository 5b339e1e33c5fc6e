"""Configuring destinations, and syncing with them."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pumice.workspace.base import WorkspaceBase
from vault.errors import InputError, validate_choice
from vault.paths import is_hidden
from vault.root import Vault

if TYPE_CHECKING:
    from pumice.workspace.results.sync import (
        AddedDestination,
        AdoptResult,
        Allowlist,
        ReceiptList,
        RemovedDestinations,
        SkipResult,
        SyncOverview,
        SyncResult,
    )
    from share.sync.session import SyncOptions


class SyncOperations(WorkspaceBase):
    def add_destination(
        self,
        name: str,
        remote: str,
        *,
        member: str,
        mode: str,
        stage: bool = False,
        reset: bool = False,
        branch: str = "",
    ) -> AddedDestination:
        """Add or replace a destination in this machine's configuration. Sends nothing."""
        from pumice.workspace.results.sync import AddedDestination
        from share.local_config import create_destination, load_local_config
        from share.sync.relocate import format_adopt_hint
        from share.sync.setup import add_destination
        from vault.urls import strip_credentials

        destination = create_destination(self.vault, name, remote, member, mode, stage=stage, branch=branch)
        existing_destinations = load_local_config(self.vault).destinations
        if not existing_destinations and (hint := format_adopt_hint(self.vault)):
            self._reporter.hint(hint)
        add_destination(self.vault, destination, reset=reset)
        previous = existing_destinations.get(destination.name)
        if previous and not previous.has_same_remote(destination):
            location = strip_credentials(previous.remote)
            self._reporter.warn(
                f"what you sent to {location} stays there, and relabelling a note no longer retracts it."
            )
        elif previous and previous.member != destination.member:
            self._reporter.hint(
                f"The next sync retracts what you published as {previous.member}. "
                "Change --member on your other machines too."
            )
        return AddedDestination(destination, strip_credentials(destination.remote))

    def remove_destinations(self, name: str | None = None) -> RemovedDestinations:
        """Remove the destination `name`, by default all, from this machine's configuration."""
        from pumice.workspace.results.sync import RemovedDestinations
        from share.sync.setup import remove_destinations

        return RemovedDestinations(remove_destinations(self.vault, [name] if name else []))

    def sync_destinations(self, name: str | None, options: SyncOptions) -> SyncResult:
        """Sync with the destination `name`, by default with all. A failure is reported in the result."""
        from pumice.workspace.results.sync import SyncResult
        from share.local_config import DESTINATION_NAMES
        from share.sync.runner import run_sync
        from vault.records import SCOPES

        options = options._replace(
            scopes=[validate_choice(scope, SCOPES, "scope") for scope in options.scopes],
            progress=self._reporter.progress,
            status=self._reporter.status,
        )
        names = [validate_choice(name, DESTINATION_NAMES, "destination")] if name else []
        reports = run_sync(self.vault, names, options)
        self._warn_about_stored_rules()
        return SyncResult(reports)

    def restore_vault(
        self, remote: str, confirm: Callable[[str, Sequence[str]], bool], branch: str = ""
    ) -> SyncResult:
        """Make `remote` the `self` destination of the vault, which need not exist yet, and pull from it."""
        from share.local_config import SELF
        from share.remotes.authentication import reuse_authentication
        from share.sync.session import SyncOptions
        from share.sync.setup import prepare_restore

        options = SyncOptions(push=False, is_restore=True, confirm=confirm)
        with reuse_authentication():
            prepare_restore(self.vault, remote, options.timeout, branch)
            return self.sync_destinations(SELF, options)

    def get_sync_overview(self) -> SyncOverview:
        """Return what is pending or held for each destination, without using the network."""
        from pumice.workspace.results.sync import SyncOverview
        from share.sync.status import get_sync_statuses

        statuses = get_sync_statuses(self.vault, self._reporter.progress)
        self._warn_about_stored_rules()
        if not statuses:
            from share.sync.relocate import format_setup_hint

            self._reporter.hint(format_setup_hint(self.vault))
        return SyncOverview(statuses)

    def adopt_state(self, previous_directory: str) -> AdoptResult:
        """Take over the state that this vault had when it was at `previous_directory`."""
        from pumice.workspace.results.sync import AdoptResult
        from share.local_config import load_local_config
        from share.sync.relocate import adopt_state

        skipped_files = adopt_state(self.vault, self._resolve_os_path(previous_directory))
        return AdoptResult(list(load_local_config(self.vault).destinations), skipped_files)

    def set_skipped(self, argument: str, *, skipped: bool) -> SkipResult:
        """Exclude the file or folder `argument` from every sync on this machine, or include it again."""
        from pumice.workspace.results.sync import SkipResult
        from share.local_config import load_local_config
        from share.sync.setup import set_skipped

        skipped_paths = load_local_config(self.vault).skipped

        def is_existing_path(path: str) -> bool:
            return bool(path) and (path in skipped_paths or self.vault.get_file(path).exists())

        path = self.vault.resolve_argument(argument, is_existing_path, try_note_extension=True)
        if path is None or is_hidden(path):
            raise InputError(f"There is no file or folder '{argument}' in the vault.")
        set_skipped(self.vault, path, skipped=skipped)
        return SkipResult(path, skipped)

    def update_allowlist(self, pattern: str, *, remove: bool = False) -> Allowlist:
        """Add or remove a gitignore-style `pattern` of extra files to sync with `self`."""
        from pumice.workspace.results.sync import Allowlist
        from vault.config.editor import update_settings
        from vault.privacy.rules import PathPatterns

        patterns = [other for other in self.vault.settings.sync_allow if other != pattern]
        if not remove:
            patterns.append(pattern)
        allowlist = Allowlist(PathPatterns(patterns).patterns)
        update_settings(self.vault.root, {"sync_allow": allowlist.patterns})
        self.vault = Vault(self.vault.root)  # a `Vault` caches its settings
        return allowlist

    def list_receipts(self, *, verify: bool = False) -> ReceiptList:
        """List every attempted push. With `verify`, also report a broken hash chain."""
        from pumice.workspace.results.sync import ReceiptList
        from share.sync.receipts import get_receipts_file, read_receipts

        log = read_receipts(self.vault)
        return ReceiptList(
            get_receipts_file(self.vault),
            log.receipts,
            is_verified=not log.chain_error if verify else None,
            chain_error=log.chain_error if verify else None,
        )
