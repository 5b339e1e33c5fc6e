"""Running `lint`: check the vault, optionally apply the automatic fixes, and check again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from index.graph import LinkGraph
from index.refresh import load_snapshot
from index.search.filters import split_list
from pumice.edit.lint.checks import check_notes
from pumice.edit.lint.rules import (
    DEFAULT_SEVERITIES,
    ERROR,
    INFO,
    WARNING,
    Finding,
    get_rule_severities,
    parse_rule_name,
)
from vault.progress import Progress, ignore_progress
from vault.root import Vault

_SEVERITY_ORDER = (ERROR, WARNING, INFO)


class LintReport(NamedTuple):
    findings: list[Finding]  # after the fixes, except in a dry run
    severity_by_rule: Mapping[str, str]  # for the enabled rules
    fixed_paths: list[str]

    @property
    def has_errors(self) -> bool:
        return any(self.severity_by_rule[finding.rule] == ERROR for finding in self.findings)

    def count_by_rule(self) -> list[tuple[str, int]]:
        """Return (rule, finding count) pairs, ordered by severity and then by descending count."""
        counts = Counter(finding.rule for finding in self.findings)
        rules = sorted(
            counts, key=lambda rule: (_SEVERITY_ORDER.index(self.severity_by_rule[rule]), -counts[rule])
        )
        return [(rule, counts[rule]) for rule in rules]

    def to_json(self) -> dict[str, Any]:
        findings = [
            {
                "path": finding.path,
                "line": finding.line,
                "rule": finding.rule,
                "message": finding.message,
                "severity": self.severity_by_rule[finding.rule],
            }
            for finding in self.findings
        ]
        return {"findings": findings, "fixed": self.fixed_paths}


def lint_vault(
    vault: Vault,
    progress: Progress = ignore_progress,
    *,
    rules: Sequence[str] = (),
    fix: bool = False,
    dry_run: bool = False,
) -> LintReport:
    """Check `vault` and, with `fix`, apply the automatic fixes and report the remaining findings.

    `rules` holds raw `--rule` values, which may be comma-separated. They select a rule even if the settings
    ignore it. If `rules` is empty, the settings select the rules.
    """
    severity_by_rule = get_rule_severities(vault.settings)
    if rules:
        selected_rules = map(parse_rule_name, split_list(rules))
        severity_by_rule = {
            rule: severity_by_rule.get(rule, DEFAULT_SEVERITIES[rule]) for rule in selected_rules
        }

    def run_checks() -> tuple[LinkGraph, list[Finding]]:
        graph = LinkGraph(load_snapshot(vault, progress))
        return graph, [finding for finding in check_notes(graph) if finding.rule in severity_by_rule]

    graph, findings = run_checks()
    fixed_paths: list[str] = []
    if fix:
        from pumice.edit.lint import fixes

        fixed_paths = fixes.apply_fixes(graph, findings, dry_run=dry_run)
        if fixed_paths and not dry_run:
            _, findings = run_checks()
    return LintReport(findings, severity_by_rule, fixed_paths)
