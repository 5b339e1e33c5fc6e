"""The gate. Every check, preview and push gets from it either the bytes to send or the reasons against."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from share.blobs import compute_blob_id
from share.errors import FileChangedError
from share.gate.context import Candidate, GateContext
from share.gate.metadata import get_size_error, strip_generated_content
from share.gate.rules import GATE_POLICIES, NEVER_SHARE_RULES
from share.local_config import SELF, get_bracket_kind
from share.reasons import Effect, Reason, ReasonCode, build_secret_reason
from vault.config.settings import BRACKETS
from vault.links.resolver import Resolver
from vault.paths import SHARED_FOLDER, SUPPORTED, get_extension, is_note, is_under
from vault.root import decode_lossless, encode_lossless

if TYPE_CHECKING:
    from share.gate.visibility import Visibility
    from vault.privacy.redaction import RedactedNote, Removal

_POLICIES_BY_BRACKET = {bracket: GATE_POLICIES[get_bracket_kind(bracket)] for bracket in (SELF, *BRACKETS)}


class GateDecision(NamedTuple):
    reasons: list[Reason]
    # The other fields are empty if there are reasons.
    data: bytes = b""
    attachments: Collection[str] = ()  # the files that must be sent with the note
    removals: Sequence[Removal] = ()  # what redaction removed


class ShareGate(GateContext):
    """Runs the rules of `share.gate.rules`, then redacts the notes that are published.

    A `bracket` argument is `self`, `team`, `company` or `global`.
    """

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(path for path in self.files if get_extension(path) in SUPPORTED)

    def evaluate_file(
        self, path: str, bracket: str, *, as_if_labelled: bool = False, pending_paths: Collection[str] = ()
    ) -> GateDecision:
        """Return the bytes to send to `bracket`, or the reasons against.

        `pending_paths` pass the gate but are not being sent, so links to them are redacted.
        """
        reasons = self.get_reasons(path, bracket, as_if_labelled=as_if_labelled)
        if reasons or not self.files[path].blob:
            return GateDecision(reasons)
        if not _POLICIES_BY_BRACKET[bracket].redacts_notes:
            return GateDecision([], self.read_outgoing_bytes(path))
        if not is_note(path):
            return self._filter_attachment(path)

        def may_link_to(target: str) -> bool:
            return target == path or (target not in pending_paths and self._is_visible_to(target, bracket))

        note = self._checked_notes.pop((path, bracket), None)
        # The result of `_check_content` is final unless it links to a file that is held or pending.
        if note is None or not all(map(may_link_to, note.named_paths)):
            result = self._redact_note(path, bracket, may_link_to)
            if isinstance(result, Reason):
                return GateDecision([result])
            note = result
            if secret_reasons := self._find_secret_reasons(path, note.text):
                return GateDecision(secret_reasons)
        attachments = {
            target
            for target in note.linked_paths
            if not is_note(target) and not is_under(target, SHARED_FOLDER)
        }
        return GateDecision([], encode_lossless(note.text), attachments, note.removals)

    def get_reasons(self, path: str, bracket: str, *, as_if_labelled: bool = False) -> list[Reason]:
        """Return every reason against sending `path` to `bracket`."""
        policy = _POLICIES_BY_BRACKET[bracket]
        metadata = self.files[path]
        candidate = Candidate(path, metadata, bracket, as_if_labelled)
        reasons = [reason for rule in policy.rules for reason in rule(self, candidate)]
        is_redactable = policy.redacts_notes and is_note(path) and metadata.blob and not metadata.parse_error
        # Redaction is slow, so it is skipped for a note that is not intended for this bracket.
        if is_redactable and (as_if_labelled or all(reason.holds for reason in reasons)):
            if (path, bracket) not in self._content_reasons:
                self._content_reasons[path, bracket] = self._check_content(path, bracket)
            reasons += self._content_reasons[path, bracket]
        elif policy.redacts_notes and not is_note(path) and metadata.blob and not reasons:
            if (path, bracket) not in self._content_reasons:
                self._content_reasons[path, bracket] = self._filter_attachment(path).reasons
            reasons += self._content_reasons[path, bracket]
        return reasons

    def may_need_retraction(self, path: str) -> bool:
        """Return False if `path` cannot need retracting from `self`. This is faster than `get_reasons`.

        Only a never-share rule or a record's sensitivity retracts a file from `self`.
        """
        if path in self.records:
            return True
        candidate = Candidate(path, self.files[path], SELF)
        for rule in NEVER_SHARE_RULES:
            if any(rule(self, candidate)):
                return True
        return False

    def read_outgoing_bytes(self, path: str) -> bytes:
        """Return the unredacted bytes that the rules evaluated. Raise `FileChangedError` if they have changed."""
        data = strip_generated_content(path, self.read_file(path))
        if compute_blob_id(data) != self.files[path].blob:
            raise FileChangedError(f"{path} changed while it was being read. Try again.")
        return data

    @cached_property
    def _content_reasons(self) -> dict[tuple[str, str], list[Reason]]:
        """The results of `_check_content` and `_filter_attachment`, by path and bracket."""
        return {}

    @cached_property
    def _checked_notes(self) -> dict[tuple[str, str], RedactedNote]:
        """The notes that `_check_content` redacted and `evaluate_file` has not used yet."""
        return {}

    @cached_property
    def _visibility_by_bracket(self) -> dict[str, Visibility]:
        return {}

    def _get_visibility(self, bracket: str) -> Visibility:
        from share.gate.visibility import Visibility

        if bracket not in self._visibility_by_bracket:
            self._visibility_by_bracket[bracket] = Visibility(self, self.resolver, bracket)
        return self._visibility_by_bracket[bracket]

    def _check_content(self, path: str, bracket: str) -> list[Reason]:
        """Check that the note can be redacted, then check the result for secrets and size.

        Links to held notes are kept, which makes the result independent of the decisions for other notes.
        """
        visibility = self._get_visibility(bracket)
        note = self._redact_note(
            path, bracket, lambda target: target == path or visibility.is_visible(target)
        )
        if isinstance(note, Reason):
            return [note]
        self._checked_notes[path, bracket] = note
        reasons = self._find_secret_reasons(path, note.text)
        if size_error := get_size_error(len(encode_lossless(note.text)), is_record=path in self.records):
            reasons.append(Reason(ReasonCode.NOT_SHAREABLE, size_error, "Split it.", Effect.HOLD))
        return reasons + self._check_attachments(note.linked_paths, bracket)

    def _check_attachments(self, linked_paths: Collection[str], bracket: str) -> list[Reason]:
        """Return the content reasons of the attachments in `linked_paths`. They hold the note that uses them."""
        return [
            reason._replace(message=f"in its attachment {path}, {reason.message}")
            for path in sorted(linked_paths)
            if not is_note(path) and self.get_reasons(path, bracket, as_if_labelled=True)
            for reason in self._content_reasons.get((path, bracket), ())
        ]

    def _filter_attachment(self, path: str) -> GateDecision:
        from vault.privacy.attachments.errors import MetadataError

        try:
            attachment = self.filter_attachment(path, self.read_outgoing_bytes(path))
        except MetadataError as error:
            message = f"the metadata cannot be removed: {error}"
            fix = "Export the file again as JPEG, PNG, plain SVG, MP4, MP3 or a printed PDF, or remove the link to it."
            return GateDecision([Reason(ReasonCode.NOT_SHAREABLE, message, fix, Effect.HOLD)])
        reasons = list(dict.fromkeys(self._find_secret_reasons(path, attachment.text)))
        return GateDecision(reasons) if reasons else GateDecision([], attachment.data)

    def _is_visible_to(self, path: str, bracket: str) -> bool:
        """Return True if `path` is published to `bracket` or to a wider one."""
        from share.gate.visibility import is_visible_to

        def passes_gate(path: str, bracket: str, as_if_labelled: bool) -> bool:
            return not self.get_reasons(path, bracket, as_if_labelled=as_if_labelled)

        return is_visible_to(self, path, bracket, passes_gate)

    def _redact_note(
        self, path: str, bracket: str, may_link_to: Callable[[str], bool]
    ) -> RedactedNote | Reason:
        """Return the redacted note, or the reason why it cannot be redacted."""
        from vault.privacy.comments import CommentError, RedactionError
        from vault.privacy.redaction import LinkPolicy, Redactor

        def resolve_target(target: str) -> str | None:
            return self.resolver.resolve_target(target, path) if target else None

        text = decode_lossless(self.read_outgoing_bytes(path))
        visibility = self._get_visibility(bracket)
        policy = LinkPolicy(
            resolve_target,
            may_link_to,
            lambda target: visibility.is_private_target(target, path),
            lambda target, fragment: visibility.is_heading_masked(target, fragment, path),
        )
        try:
            return Redactor(policy).redact_note(text, self.settings.share_properties)
        except RedactionError as error:
            code = (
                ReasonCode.UNCLOSED_COMMENT if isinstance(error, CommentError) else ReasonCode.NOT_SHAREABLE
            )
            return Reason(code, str(error), error.fix, Effect.HOLD)

    def _find_secret_reasons(self, path: str, redacted_text: str) -> list[Reason]:
        """Scan the outgoing text and the path. Report each secret at its first line in the source file."""
        from vault.privacy.secrets import find_secrets

        source_lines = {fingerprint: line for _, line, fingerprint in reversed(self.files[path].secrets)}
        return [
            build_secret_reason(
                secret.rule, source_lines.get(secret.fingerprint, secret.line), secret.fingerprint
            )
            for secret in find_secrets(f"{redacted_text}\n{path}")
            if secret.fingerprint not in self.config.waived_fingerprints
        ]
