"""The answer to "does a never-share rule cover this file?". A rule overrides any share label."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from vault.errors import OperationError
from vault.paths import BASE, SHARED_FOLDER, get_extension, has_text, is_note, is_under
from vault.privacy.coverage.store import RuleSet, format_rule_choices, load_rules, save_rules
from vault.privacy.rules import (
    PathPatterns,
    PathRules,
    iter_conflict_originals,
    normalize_type_name,
    parse_note_types,
    parse_property_types,
)
from vault.root import UnreadableError, Vault
from vault.storage.scan import Scan, scan_vault

if TYPE_CHECKING:
    from vault.links.resolver import Resolver
    from vault.privacy.coverage.note_cache import NoteCache
    from vault.privacy.coverage.tracker import CoverageTracker

PATH_RULE, TYPE_RULE = "path", "type"


class RuleMatch(NamedTuple):
    kind: str  # `PATH_RULE` or `TYPE_RULE`
    rule: str
    message: str
    fix: str


class Coverage:
    """The rules of a vault, and the files that they cover. `load_coverage` builds it."""

    def __init__(self, rules: RuleSet) -> None:
        self.rules = rules
        self.paths = PathRules(rules.paths, rules.renamed)
        self.types = {normalize_type_name(rule): rule for rule in rules.types}
        self.content_matches: dict[str, RuleMatch] = {}  # notes by type, and attachments by their users
        # Set by `load_coverage`, for `may_change_after_edit`.
        self.tracker: CoverageTracker | None = None
        self.attachment_resolver: Resolver | None = None
        self.releasing_notes: set[str] = set()  # each uses an attachment that would otherwise be covered

    def find_matches(self, path: str, properties: Mapping[str, Any] | None = None) -> list[RuleMatch]:
        """Return why `path` is covered, or an empty list. `path` need not exist.

        `properties` are those of the version that the caller has read, and are checked in addition.
        """
        matches = []
        if rule := self.paths.find_match(path):
            matches.append(self._build_path_match(rule))
        type_match = self.match_types(parse_property_types(properties)) if properties and self.types else None
        if match := type_match or self._find_content_match(path):
            matches.append(match)
        return matches

    def is_covered(self, path: str) -> bool:
        return bool(self.find_matches(path))

    def may_change_after_edit(self, vault: Vault, path: str) -> bool:
        """Return False if `load_coverage` would cover the same files after an edit to the text of `path`."""
        if self.tracker is None:  # there are no rules
            return False
        if self.is_covered(path) or path in self.releasing_notes or self.tracker.matches_missing_file(path):
            return True
        try:
            text = vault.read_text(path)
        except UnreadableError:
            return True
        if self.types and self.match_types(parse_note_types(text)):
            return True
        if not self.attachment_resolver or not self.tracker.attachment_rules:
            return False
        from vault.links.references import find_references

        return any(
            self.attachment_resolver.resolve_target(reference.target, path) in self.tracker.attachment_rules
            for reference in find_references(path, text)
        )

    def match_types(self, type_names: Iterable[str]) -> RuleMatch | None:
        for name in sorted(self.types.keys() & type_names):
            rule = self.types[name]
            fix = f"Change its type, or run `pumice share set --remove-private-type {shlex.quote(rule)}`."
            return RuleMatch(TYPE_RULE, rule, f"notes of the type {name} are never shared", fix)
        return None

    def find_unmatched_rules(self, paths: Collection[str]) -> list[str]:
        """Return the path rules that cover none of `paths`, which usually indicates a typo."""
        return [
            rule
            for rule in self.rules.paths
            if rule not in self.rules.renamed.values()
            and not any(map(PathPatterns([rule]).find_match, paths))
        ]

    def _find_content_match(self, path: str) -> RuleMatch | None:
        if not self.content_matches:
            return None
        if match := self.content_matches.get(path):
            return match
        # `Image 2.png` is usually another attachment, so only a note inherits from its original.
        for original in iter_conflict_originals(path, include_numbered=is_note(path)):
            if match := self.content_matches.get(original):
                message = f"its name is that of a conflict copy of {original}, which is never shared"
                return match._replace(message=message, fix="If it is unrelated, rename it.")
        return None

    def _build_path_match(self, rule: str) -> RuleMatch:
        if rule in self.rules.paths:
            fix = f"To allow it, run `pumice share set --remove-private-path '{rule}'`."
            return RuleMatch(PATH_RULE, rule, f"the never-share rule '{rule}' covers it", fix)
        original_rule = self.rules.renamed[rule]
        message = f"the never-share rule '{original_rule}' covered it before it was renamed"
        return RuleMatch(PATH_RULE, rule, message, format_rule_choices(PATH_RULE, rule))


def load_coverage(vault: Vault, scan: Scan | None = None) -> Coverage:
    """Apply the rules to the current files, and store what a later call needs in order to detect renames.

    `scan` must list all extensions. Without rules, the vault is not read.
    """
    coverage = Coverage(rules := load_rules(vault))
    if not rules.paths and not rules.types:
        return coverage
    from vault.privacy.coverage.note_cache import NoteCache
    from vault.privacy.coverage.tracker import CoverageTracker

    signatures = (scan or scan_vault(vault, all_extensions=True)).signatures
    tracker = CoverageTracker(vault, signatures)
    is_stored = True
    if (renamed := tracker.follow_renames(rules, coverage.paths)) != rules.renamed:
        coverage, is_stored = Coverage(rules._replace(renamed=renamed)), False
        with suppress(OSError, OperationError):
            save_rules(vault, coverage.rules)
            is_stored = True

    attachments = {path for path in signatures if not _has_references(path)}
    notes = NoteCache(vault, signatures, set(map(get_extension, attachments)) - {""})
    if coverage.types:
        for path in filter(is_note, signatures):
            if (type_names := notes.get_types(path)) and (match := coverage.match_types(type_names)):
                coverage.content_matches[path] = match
    if attachments:
        rule_by_attachment = _find_covered_attachments(
            coverage, notes, signatures.keys() - attachments, attachments, tracker.attachment_rules
        )
        tracker.attachment_rules = rule_by_attachment
        for path, (kind, rule) in rule_by_attachment.items():
            message = f"only notes under the never-share rule '{rule}' have used it"
            fix = "To allow it, link to it from a note that no rule covers."
            coverage.content_matches[path] = RuleMatch(kind, rule, message, fix)
    notes.save_entries()
    coverage.tracker = tracker
    if is_stored:  # otherwise the next call must detect the same renames
        tracker.save_tracking(coverage.rules, coverage.paths)
    return coverage


def _has_references(path: str) -> bool:
    return has_text(path) or get_extension(path) == BASE


def _find_covered_attachments(
    coverage: Coverage,
    notes: NoteCache,
    note_paths: Collection[str],
    attachments: Collection[str],
    previous_rules: Mapping[str, list[str]],
) -> dict[str, list[str]]:
    """Return the rule kind and rule for each attachment that a covered note uses or used, and no other note uses."""
    from vault.links.resolver import Resolver

    resolver = coverage.attachment_resolver = Resolver(attachments)
    rules = coverage.rules
    active_rules = {PATH_RULE: (*rules.paths, *rules.renamed), TYPE_RULE: rules.types}
    rule_by_attachment = {
        path: [kind, rule] for path, (kind, rule) in previous_rules.items() if rule in active_rules[kind]
    }
    uncovered_paths = []
    for path in sorted(note_paths):
        if matches := coverage.find_matches(path):
            for target in notes.get_mentioned_targets(path):
                attachment = resolver.resolve_target(target, path)
                if attachment and not coverage.paths.find_match(attachment):
                    rule_by_attachment[attachment] = [matches[0].kind, matches[0].rule]
        elif not is_under(path, SHARED_FOLDER):
            uncovered_paths.append(path)
    for path in uncovered_paths:
        if not rule_by_attachment:
            break
        for target in notes.get_used_targets(path):
            if rule_by_attachment.pop(resolver.resolve_target(target, path) or "", None):
                coverage.releasing_notes.add(path)
    return rule_by_attachment
