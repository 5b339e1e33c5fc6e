"""Deciding what may be shared: rules, labels, opt-ins and previews of the gate. Nothing here uses the network."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pumice.workspace.base import WorkspaceBase
from vault.config.settings import BRACKETS
from vault.errors import InputError, validate_choice
from vault.root import Vault

if TYPE_CHECKING:
    from pumice.workspace.results.sharing import (
        FileCheckResult,
        LabelResult,
        OptInResult,
        PublishPreview,
        RecordSharing,
        SharingRules,
        VaultCheckResult,
        WaiverResult,
    )
    from share.gate.evaluator import ShareGate
    from share.opt_ins import OptIn
    from share.sync.consent import OptInRequest
    from vault.records import Record

_PRIVATE = "private"
_SHARED_BRACKETS = tuple(bracket for bracket in BRACKETS if bracket != _PRIVATE)


class SharingOperations(WorkspaceBase):
    def get_sharing_rules(self) -> SharingRules:
        """Return the vault's sharing rules and this machine's destinations."""
        from pumice.workspace.results.sharing import SharingRules
        from share.local_config import load_local_config
        from vault.privacy.coverage.resolver import load_coverage
        from vault.storage.scan import scan_vault
        from vault.urls import strip_credentials

        settings, config = self.vault.settings, load_local_config(self.vault)
        scan = scan_vault(self.vault, all_extensions=True)
        coverage = load_coverage(self.vault, scan)
        self._warn_about_stored_rules()
        return SharingRules(
            default_bracket=settings.share_default,
            private_paths=list(coverage.rules.paths),
            private_types=list(coverage.rules.types),
            shared_properties=list(settings.share_properties),
            skipped_paths=list(config.skipped),
            remotes={name: strip_credentials(entry.remote) for name, entry in config.destinations.items()},
            unmatched_rules=coverage.find_unmatched_rules(scan.signatures),
        )

    def update_sharing_rules(
        self,
        *,
        default_bracket: str | None = None,
        add_paths: Sequence[str] = (),
        remove_paths: Sequence[str] = (),
        add_types: Sequence[str] = (),
        remove_types: Sequence[str] = (),
        add_properties: Sequence[str] = (),
        remove_properties: Sequence[str] = (),
    ) -> SharingRules:
        """Edit the private paths, private types and shared properties, and return the new rules."""
        from vault.config.editor import update_settings
        from vault.privacy.coverage.resolver import load_coverage
        from vault.privacy.coverage.store import remove_rules
        from vault.privacy.rules import PathPatterns

        add_paths = [_make_pattern_relative(self.vault, pattern) for pattern in add_paths]
        PathPatterns(add_paths)  # raises InputError for an invalid pattern
        settings = self.vault.settings
        stored = load_coverage(self.vault).rules
        remove_patterns = [
            path for path in remove_paths if path in stored.paths or path not in stored.renamed
        ]
        changes: dict[str, Any] = {}
        if default_bracket:
            changes["share_default"] = validate_choice(default_bracket, BRACKETS, "bracket")
        for setting_name, rules, added, removed in (
            ("share_private_paths", stored.paths, add_paths, remove_patterns),
            ("share_private_types", stored.types, add_types, remove_types),
            ("share_properties", settings.share_properties, add_properties, remove_properties),
        ):
            if added or removed:
                changes[setting_name] = _edit_rules(rules, added, removed)
        if not changes and not remove_paths:
            raise InputError("Nothing to change. `pumice share set --help` lists the options.")
        update_settings(self.vault.root, changes)
        self.vault = Vault(self.vault.root)  # a `Vault` caches its settings
        if remove_paths or remove_types:
            remove_rules(self.vault, remove_paths, remove_types)
        return self.get_sharing_rules()

    def label_notes(self, references: Sequence[str], bracket: str, *, dry_run: bool = False) -> LabelResult:
        """Set the `share` property of notes, and report why the gate would still withhold any of them."""
        from pumice.workspace.results.sharing import LabelResult
        from share.labels import set_labels

        bracket = validate_choice(bracket, BRACKETS, "bracket")
        graph = self._load_graph()
        paths = list(dict.fromkeys(map(graph.find_unique_file, references)))
        changed_paths = set_labels(self.vault, paths, bracket, dry_run=dry_run)
        reasons_by_path = {}
        if bracket != _PRIVATE:
            gate = self._open_gate()
            reasons_by_path = {path: gate.get_reasons(path, bracket, as_if_labelled=True) for path in paths}
        return LabelResult(bracket, paths, changed_paths, reasons_by_path)

    def check_file(
        self, reference: str, destination: str | None = None, note_type: str | None = None
    ) -> FileCheckResult:
        """Preview what would be sent of one file, as if it were labelled `destination` and had `note_type`."""
        from pumice.workspace.results.sharing import FileCheckResult
        from share.gate.preview import preview_file

        destination = _validate_destination(destination)
        preview = preview_file(self.vault, reference, destination, note_type, self._reporter.progress)
        return FileCheckResult(preview.path, preview.bracket, preview.decision)

    def check_vault(self, destination: str | None = None) -> VaultCheckResult:
        """Evaluate every file that is labelled for `destination`, by default for any shared bracket."""
        from pumice.workspace.results.sharing import VaultCheckResult
        from share.gate.preview import check_files
        from share.local_config import SELF
        from share.reasons import get_hold_reasons

        destination = _validate_destination(destination)
        gate = self._open_gate()
        checks = check_files(gate, destination, self._reporter.progress)
        if destination == SELF:  # every file is checked, and some are excluded by design
            is_allowed = not any(get_hold_reasons(check.reasons) for check in checks)
        else:
            is_allowed = all(check.is_allowed for check in checks)
        unmatched_rules = gate.never_share.find_unmatched_rules(gate.files)
        self._warn_about_stored_rules()
        return VaultCheckResult(checks, is_allowed, unmatched_rules)

    def waive_finding(self, fingerprint: str, *, withdraw: bool = False) -> WaiverResult:
        """Make the secret scan ignore one finding, or with `withdraw` report it again."""
        from pumice.workspace.results.sharing import WaiverResult
        from share.sync.setup import set_waiver

        if not re.fullmatch("[0-9a-f]{10}", fingerprint):
            raise InputError("FINDING must be ten hexadecimal digits, as printed by `pumice share check`.")
        set_waiver(self.vault, fingerprint, withdraw=withdraw)
        return WaiverResult(fingerprint, is_waived=not withdraw)

    def explain_record_sharing(self, id_prefix: str) -> RecordSharing:
        """Evaluate a record for every destination, and list its opt-ins."""
        from pumice.workspace.results.records import RecordEntry
        from pumice.workspace.results.sharing import RecordSharing
        from share.local_config import DESTINATION_NAMES
        from share.opt_ins import load_opt_ins

        store = self._load_record_store()
        record = store.find_record(id_prefix)
        gate = self._open_gate()
        return RecordSharing(
            entry=RecordEntry.from_store(store, record),
            reasons_by_destination={name: gate.get_reasons(record.path, name) for name in DESTINATION_NAMES},
            opt_ins=sorted(opt_in for opt_in in load_opt_ins(self.vault) if opt_in.record == record.id),
        )

    def share_records(self, id_prefixes: Sequence[str], request: OptInRequest) -> OptInResult:
        """Record or withdraw an opt-in for each record. The next sync applies it."""
        from pumice.workspace.results.sharing import OptInResult
        from share.sync.consent import apply_opt_in

        store = self._load_record_store()
        request = request._replace(to=validate_choice(request.to, _SHARED_BRACKETS, "bracket"))
        records = list(dict.fromkeys(map(store.find_record, id_prefixes)))
        apply_opt_in(self.vault, [(record, store.get_state(record)) for record in records], request)
        if not request.withdrawn:
            self._warn_about_other_projects(records, request.to)
        return OptInResult([record.id for record in records], request.to, is_shared=not request.withdrawn)

    def list_active_opt_ins(self, record_id: str) -> list[OptIn]:
        from share.opt_ins import get_active_opt_ins, load_opt_ins

        opt_ins = get_active_opt_ins(load_opt_ins(self.vault)).values()
        return [opt_in for opt_in in opt_ins if opt_in.record == record_id]

    def copy_opt_in(self, opt_in: OptIn, successor: Record) -> None:
        """Give the newly created `successor` the `opt_in` of the record that it supersedes."""
        from share.sync.consent import copy_opt_in

        copy_opt_in(self.vault, opt_in, successor)

    def preview_records(self, bracket: str) -> PublishPreview:
        """Evaluate each of the user's own records for `bracket`."""
        from pumice.workspace.results.sharing import PublishPreview
        from share.sync.consent import preview_records

        bracket = validate_choice(bracket, _SHARED_BRACKETS, "bracket")
        return PublishPreview(bracket, preview_records(self._open_gate(), bracket))

    def _warn_about_other_projects(self, records: Sequence[Record], bracket: str) -> None:
        from share.gate.record_rules import check_project

        project = self._open_gate().destination_projects.get(bracket)
        for record in records:
            for reason in check_project(record, project):
                self._reporter.warn(f"{record.id} will not be sent: {reason.message}. {reason.fix}")

    def _open_gate(self) -> ShareGate:
        from share.gate.metadata_cache import open_gate

        return open_gate(self.vault, self._reporter.progress)


def _validate_destination(name: str | None) -> str | None:
    return validate_choice(name, (*BRACKETS, "self"), "bracket") if name else None


def _make_pattern_relative(vault: Vault, pattern: str) -> str:
    """Convert an absolute path inside the vault to a vault path. Any other pattern is returned unchanged."""
    if pattern.startswith(str(vault.root)):
        return vault.to_vault_path(pattern) or pattern
    return pattern


def _edit_rules(rules: Sequence[str], added: Sequence[str], removed: Sequence[str]) -> list[str]:
    for rule in removed:
        if rule not in rules:
            raise InputError(f"There is no rule '{rule}'. The rules are: {', '.join(rules) or 'none'}.")
    return [rule for rule in dict.fromkeys([*rules, *added]) if rule not in removed]
