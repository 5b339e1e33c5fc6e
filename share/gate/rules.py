"""The gate's rules, and which of them apply to each kind of destination.

A rule yields a `Reason` for each objection to a candidate. To add one, write a `check_*` function and list it in
`GATE_POLICIES`. Reasons are reported in that order.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from share.gate.context import ORIGIN_KEY, Candidate, GateContext
from share.gate.record_rules import check_published_record, check_synced_record
from share.local_config import MODE_ARTIFACTS_ONLY, DestinationKind
from share.reasons import Effect, Reason, ReasonCode, build_secret_reason
from share.remote_tree import get_path_error
from vault.config.settings import BRACKETS
from vault.markdown.generated import is_generated
from vault.model import get_text_property
from vault.paths import (
    ATTACHMENTS,
    OS_METADATA_FILES,
    SHARED_FOLDER,
    SUPPORTED,
    get_extension,
    get_name,
    is_hidden,
    is_note,
    is_under,
)
from vault.privacy.coverage.resolver import PATH_RULE
from vault.records import EVENT_KEY

type Rule = Callable[[GateContext, Candidate], Iterator[Reason]]

NOT_ALLOWLISTED_REASON = Reason(
    ReasonCode.NOT_SHAREABLE,
    "this file type is not on the allowlist",
    "Run `pumice sync allow PATTERN`.",
    Effect.EXCLUDE,
)
_GENERATED_REASON = Reason(
    ReasonCode.NOT_SHAREABLE,
    "it is generated, and lists private notes",
    "Each reader can generate their own.",
    Effect.EXCLUDE,
)


class GatePolicy(NamedTuple):
    rules: tuple[Rule, ...]
    redacts_notes: bool  # send redacted text, which the evaluator then checks for secrets and size


def check_never_share_rules(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Retract a file that a never-share path or type matches. These rules override any label."""
    for match in context.never_share.find_matches(file.path, file.metadata.properties):
        code = ReasonCode.PRIVATE_PATH if match.kind == PATH_RULE else ReasonCode.PRIVATE_TYPE
        yield Reason(code, match.message, match.fix, Effect.RETRACT)


def check_unknown_type(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Hold a note with invalid frontmatter if never-share types exist, because it may have such a type."""
    if file.metadata.parse_error and is_note(file.path) and context.never_share.types:
        message = f"it may have a never-share type, but {file.metadata.parse_error}"
        yield Reason(ReasonCode.INVALID_FRONTMATTER, message, "Fix the frontmatter.", Effect.HOLD)


def check_origin(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Keep a teammate's note, or a copy of it, from a wider bracket than its author chose."""
    if is_under(file.path, SHARED_FOLDER):
        origin = file.path.split("/")[1]
    else:
        origin = get_text_property(file.metadata.properties, ORIGIN_KEY)
    if origin in BRACKETS and BRACKETS.index(file.bracket) > BRACKETS.index(origin):
        message = f"it came from {origin}, and {file.bracket} is wider"
        yield Reason(
            ReasonCode.ORIGIN_BRACKET, message, "Ask its author to share it.", Effect.RETRACT_AND_HOLD
        )


def check_syncable(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Yield the first reason why the file cannot be synced two-way."""
    metadata = file.metadata
    if reason := _get_location_reason(context, file.path):
        yield reason
    elif metadata.is_fully_generated and is_generated(metadata.properties):
        yield _GENERATED_REASON
    elif not metadata.blob and not metadata.read_error and get_extension(file.path) not in SUPPORTED:
        yield NOT_ALLOWLISTED_REASON
    elif reason := _get_transfer_reason(file):
        yield reason


def check_publishable(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Yield the first reason why the file cannot be published, whatever its label."""
    if reason := _get_location_reason(context, file.path):
        yield reason
    elif is_generated(file.metadata.properties):
        yield _GENERATED_REASON
    elif reason := _get_transfer_reason(file):
        yield reason


def check_case_collision(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Hold paths that would be one file on macOS or Windows."""
    if context.has_case_collision(file.path):
        message = "another file's path differs only by case or Unicode form"
        yield Reason(ReasonCode.CASE_COLLISION, message, "Rename one of them.", Effect.HOLD)


def check_mode(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Exclude chat transcripts and episodic or session records in the mode `artifacts-only`."""
    destination = context.config.self_destination
    if destination is None or destination.mode != MODE_ARTIFACTS_ONLY:
        return
    if record := context.records.get(file.path):
        is_excluded = not record.error and (record.scope == "session" or record.type == "episodic")
    else:
        is_excluded = get_text_property(file.metadata.properties, "type").lower() == "session"
    if is_excluded:
        message = f"the mode {MODE_ARTIFACTS_ONLY} excludes chat transcripts and episodic or session records"
        yield Reason(ReasonCode.NOT_SHAREABLE, message, "Use --mode full.", Effect.EXCLUDE)


def check_secrets(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Hold a file that has an unwaived secret anywhere in its unredacted text."""
    for rule, line, fingerprint in file.metadata.secrets:
        if fingerprint not in context.config.waived_fingerprints:
            yield build_secret_reason(rule, line, fingerprint)


def check_attachment(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Publish a file that is not a note only as an attachment of a published note."""
    if is_note(file.path) or file.path in context.records:
        return
    if file.metadata.parse_error:
        yield Reason(ReasonCode.INVALID_JSON, file.metadata.parse_error, "Fix the file.", Effect.HOLD)
    if get_extension(file.path) not in ATTACHMENTS:
        message = "only notes and their attachments can be published"
        yield Reason(ReasonCode.NOT_SHAREABLE, message, "Put it in a note.", Effect.RETRACT)
    elif not file.as_if_labelled:
        message = "an attachment is sent only with a note that links to it"
        yield Reason(ReasonCode.NOT_SHARED, message, "Share that note.", Effect.EXCLUDE)


def check_label(context: GateContext, file: Candidate) -> Iterator[Reason]:
    """Publish a note only to the bracket in its `share` property. Records need an opt-in instead."""
    path, metadata = file.path, file.metadata
    if not is_note(path) or path in context.records:
        return
    if metadata.parse_error:
        # The label cannot be parsed, so the error is reported only if the note seems intended for sharing.
        if not file.as_if_labelled and not _may_have_label(context.read_file(path)):
            fix = f"Run `pumice share note --to {file.bracket}`."
            yield Reason(ReasonCode.NOT_SHARED, "it has no share: label", fix, Effect.RETRACT)
        yield Reason(
            ReasonCode.INVALID_FRONTMATTER, metadata.parse_error, "Fix the frontmatter.", Effect.HOLD
        )
        return
    label = context.get_label(path)
    if label is None:
        message = f"its share: label is not one of {', '.join(BRACKETS)}"
        fix = f"Run `pumice share note '{path}' --to BRACKET`."
        yield Reason(ReasonCode.INVALID_FRONTMATTER, message, fix, Effect.RETRACT_AND_HOLD)
        return
    # The label of an unreadable note is unknown, and must not cause a retraction.
    has_other_label = label != file.bracket and not file.as_if_labelled and not metadata.read_error
    if has_other_label or EVENT_KEY in metadata.properties:  # the planner sends events with their records
        fix = f"Run `pumice share note '{path}' --to {file.bracket}`."
        yield Reason(ReasonCode.NOT_SHARED, f"it is labelled {label}", fix, Effect.RETRACT)


def _get_location_reason(context: GateContext, path: str) -> Reason | None:
    if (
        is_hidden(path)
        or get_name(path) in OS_METADATA_FILES
        or is_under(path, SHARED_FOLDER)
        or context.is_inaccessible(path)
    ):
        message = "it is hidden, behind a symbolic link, or a teammate's file"
        return Reason(
            ReasonCode.NOT_SHAREABLE, message, "Copy it to one of your own folders.", Effect.EXCLUDE
        )
    if context.is_skipped(path):
        fix = f"Run `pumice sync unskip '{path}'`."
        return Reason(ReasonCode.NOT_SHAREABLE, "it is skipped on this machine", fix, Effect.EXCLUDE)
    return None


def _get_transfer_reason(file: Candidate) -> Reason | None:
    """Return a reason if the file cannot be read, or if a remote cannot store its path."""
    if error := file.metadata.read_error or get_path_error(file.path):
        return Reason(
            ReasonCode.NOT_SHAREABLE, error, "Fix it, or skip it with `pumice sync skip`.", Effect.HOLD
        )
    return None


def _may_have_label(data: bytes) -> bool:
    """Return True if "share" occurs in the first 200 bytes or before the first closing delimiter."""
    return b"share" in data.lower().partition(b"\n---")[0] + data[:200].lower()


# `ShareGate.may_need_retraction` runs only these, and the record rules, on a file that is already on `self`.
NEVER_SHARE_RULES: tuple[Rule, ...] = (check_never_share_rules, check_unknown_type)

GATE_POLICIES = {
    DestinationKind.TWO_WAY: GatePolicy(
        rules=(
            *NEVER_SHARE_RULES,
            check_syncable,
            check_case_collision,
            check_synced_record,
            check_mode,
            check_secrets,
        ),
        redacts_notes=False,
    ),
    DestinationKind.PUBLISH: GatePolicy(
        rules=(
            check_never_share_rules,
            check_origin,
            check_publishable,
            check_case_collision,
            check_published_record,
            check_attachment,
            check_label,
        ),
        redacts_notes=True,
    ),
}
