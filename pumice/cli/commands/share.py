"""`pumice share`: labels, rules and previews of the gate. None of it uses the network."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pumice.cli import terminal
from pumice.cli.bootstrap import open_workspace
from pumice.cli.completion import complete_note
from pumice.cli.options import DryRunOption, JsonOption, VaultOption, create_app
from pumice.cli.terminal import format_count, print_line, print_result, sanitize_line, style_text
from vault.errors import RefusedError

if TYPE_CHECKING:
    from pumice.workspace.results.sharing import (
        FileCheckResult,
        LabelResult,
        SharingRules,
        VaultCheckResult,
        WaiverResult,
    )

app = create_app("share", "Label notes for others, and see what would leave.")
_MAX_EXCERPT_LENGTH = 100


def _make_list_option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


@app.command(epilog="Example: pumice share show")
def show(vault: VaultOption = None, as_json: JsonOption = False) -> None:
    """Show the vault's sharing rules and this machine's destinations."""
    rules = open_workspace(vault).get_sharing_rules()
    print_result(rules, _render_rules, as_json=as_json)
    _warn_about_unmatched_rules(rules.unmatched_rules)


@app.command("set", epilog="Example: pumice share set --add-private-path Journal/ --add-private-type diary")
def set_command(
    default: Annotated[
        str | None, typer.Option(metavar="BRACKET", help="The label that ingest gives new notes.")
    ] = None,
    add_paths: Annotated[
        list[str] | None,
        _make_list_option("--add-private-path", "PATTERN", "Never share these; gitignore style."),
    ] = None,
    remove_paths: Annotated[
        list[str] | None, _make_list_option("--remove-private-path", "PATTERN", "Drop such a rule.")
    ] = None,
    add_types: Annotated[
        list[str] | None, _make_list_option("--add-private-type", "TYPE", "Never share notes of this type.")
    ] = None,
    remove_types: Annotated[
        list[str] | None, _make_list_option("--remove-private-type", "TYPE", "Drop such a rule.")
    ] = None,
    add_properties: Annotated[
        list[str] | None, _make_list_option("--add-property", "NAME", "Keep this property in shared notes.")
    ] = None,
    remove_properties: Annotated[
        list[str] | None, _make_list_option("--remove-property", "NAME", "Stop keeping it.")
    ] = None,
    auto_publish: Annotated[bool, typer.Option("--auto-publish", hidden=True)] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the vault's sharing rules."""
    if auto_publish:
        raise RefusedError("auto_publish cannot be turned on: notes leave only when you sync.")
    rules = open_workspace(vault).update_sharing_rules(
        default_bracket=default,
        add_paths=add_paths or (),
        remove_paths=remove_paths or (),
        add_types=add_types or (),
        remove_types=remove_types or (),
        add_properties=add_properties or (),
        remove_properties=remove_properties or (),
    )
    print_result(rules, _render_rules, as_json=as_json)
    _warn_about_unmatched_rules(rules.unmatched_rules)


@app.command(epilog='Example: pumice share note "Clock drift" --to team')
def note(
    notes: Annotated[
        list[str], typer.Argument(metavar="NOTE...", help="Paths or names.", autocompletion=complete_note)
    ],
    to: Annotated[str, typer.Option(metavar="BRACKET", help="private, team, company or global.")],
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the share: label of notes, changing no other byte."""
    result = open_workspace(vault).label_notes(notes, to, dry_run=dry_run)
    print_result(result, partial(_render_labels, dry_run=dry_run), as_json=as_json)
    for path, reasons in result.reasons_by_path.items():
        for reason in reasons:
            terminal.print_warning(f"{path} will not leave: {reason.name}: {reason.message}.")
    terminal.print_hint("Nothing changes for others until you run `pumice sync`.")


@app.command(epilog='Example: pumice share check "Tremor architecture" --to team')
def check(
    path: Annotated[
        str | None,
        typer.Argument(metavar="[PATH]", help="Default: the whole vault.", autocompletion=complete_note),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="BRACKET", help="Evaluate as if it had this label; or self.")
    ] = None,
    note_type: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help="Evaluate as if it had this type.")
    ] = None,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show exactly what would leave, or every reason why it would not."""
    workspace = open_workspace(vault)
    result: VaultCheckResult | FileCheckResult
    if path is None:
        result = workspace.check_vault(to)
        _warn_about_unmatched_rules(result.unmatched_rules)
        print_result(result, _render_vault_check, as_json=as_json)
    else:
        result = workspace.check_file(path, to, note_type)
        print_result(
            result, _render_allowed_file if result.is_allowed else _render_refused_file, as_json=as_json
        )
    if not result.is_allowed:
        raise typer.Exit(1)


@app.command(epilog="Example: pumice share waive 3f9a1c07be")
def waive(
    fingerprint: Annotated[
        str, typer.Argument(metavar="FINDING", help="As `share check` or `sync status` gives it.")
    ],
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Treat it as a secret again.")] = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let one finding of the secret scan through. Your other machines ask once."""
    print_result(
        open_workspace(vault).waive_finding(fingerprint, withdraw=withdraw), _render_waiver, as_json=as_json
    )


def _render_rules(rules: SharingRules) -> None:
    lists = {
        "private_paths": rules.private_paths,
        "private_types": rules.private_types,
        "properties": rules.shared_properties,
        "skipped": rules.skipped_paths,
        "destinations": [f"{name} {remote}" for name, remote in rules.remotes.items()],
    }
    rows = [("default", rules.default_bracket), ("auto_publish", "false")]
    rows += [(name, ", ".join(values) or "none") for name, values in lists.items()]
    terminal.print_table(rows, ("cyan",))


def _warn_about_unmatched_rules(rules: Sequence[str]) -> None:
    for rule in rules:
        terminal.print_warning(f"the never-share rule '{rule}' matches no file. Check it for typos.")


def _render_labels(result: LabelResult, *, dry_run: bool) -> None:
    changed_label = f"would be {result.bracket}" if dry_run else result.bracket
    rows = (
        (path, changed_label if path in result.changed_paths else f"already {result.bracket}")
        for path in result.paths
    )
    terminal.print_table(rows, (None, "cyan"))


def _render_allowed_file(result: FileCheckResult) -> None:
    heading = (style_text(result.path, bold=True), style_text(f" would go to {result.bracket}", "green"))
    if text := result.outgoing_text:
        print_line(*heading, " as:\n\n", text)
    else:
        print_line(*heading)
    _print_excerpts("With", sorted(result.decision.attachments))
    _print_excerpts("Removed", [str(removal) for removal in result.decision.removals])


def _print_excerpts(title: str, texts: Sequence[str]) -> None:
    if texts:
        excerpts = (" ".join(text.split())[:_MAX_EXCERPT_LENGTH] for text in texts)
        terminal.print_hint("\n  ".join([f"{title}:", *excerpts]))


def _render_refused_file(result: FileCheckResult) -> None:
    outcome = " stays private" if result.bracket == "private" else f" would not go to {result.bracket}"
    print_line(style_text(result.path, bold=True), style_text(outcome, "red"))
    for reason in result.decision.reasons:
        message = f": {sanitize_line(reason.message)}. "
        print_line("  ", style_text(reason.name, "yellow"), message, style_text(reason.fix, "cyan"))


def _render_vault_check(result: VaultCheckResult) -> None:
    rows = (
        (
            check.bracket,
            "goes" if check.is_allowed else "stays",
            check.path,
            "; ".join(f"{reason.name}: {reason.message}" for reason in check.reasons),
        )
        for check in result.checks
    )
    terminal.print_table(rows, ("cyan", None, None, "yellow"))
    allowed_count = sum(check.is_allowed for check in result.checks)
    terminal.print_hint(f"{format_count(allowed_count, 'file')} would go. Everything else stays.")


def _render_waiver(result: WaiverResult) -> None:
    print_line(f"{result.fingerprint} is {'now' if result.is_waived else 'no longer'} waived.")
