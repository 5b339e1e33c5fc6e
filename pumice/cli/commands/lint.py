"""`pumice lint`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result, sanitize_line, style_text

if TYPE_CHECKING:
    from pumice.edit.lint.runner import LintReport

app = create_app()
_SEVERITY_COLORS = {"error": "red", "warning": "yellow", "info": "blue"}


@app.command(epilog="Example: pumice lint --rule broken-link")
def lint(
    fix: Annotated[bool, typer.Option("--fix", help="Make the safe repairs.")] = False,
    rules: Annotated[
        list[str] | None, typer.Option("--rule", metavar="RULE", help="Only this rule. May be repeated.")
    ] = None,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report broken links, bad properties and risky names."""
    report = open_workspace(vault).lint_notes(rules or (), fix=fix, dry_run=dry_run)
    print_result(report, partial(_render_report, fix=fix, dry_run=dry_run), as_json=as_json)
    if report.has_errors:
        raise typer.Exit(1)


def _render_report(report: LintReport, *, fix: bool, dry_run: bool) -> None:
    severities = report.severity_by_rule
    styled_rules = {
        rule: style_text(rule, _SEVERITY_COLORS[severity]) for rule, severity in severities.items()
    }
    for finding in report.findings:
        location = sanitize_line(f"{finding.path}:{finding.line}: ")
        print_line(location, styled_rules[finding.rule], " ", sanitize_line(finding.message))
    totals = "".join(f"\n{count:>7,}  {severities[rule]:<8} {rule}" for rule, count in report.count_by_rule())
    terminal.print_hint(totals or "No problems.")
    fixed_notes = format_count(len(report.fixed_paths), "note")
    if fix and dry_run:
        terminal.print_hint("\n  ".join([f"Would repair {fixed_notes}", *report.fixed_paths]))
    elif fix:
        terminal.print_hint(f"Repaired {fixed_notes}")
