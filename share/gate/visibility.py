"""Which files and headings the readers of a bracket may learn about.

The answers use labels and rules but no content check, so the decisions for two notes cannot depend on each other.
"""

from collections.abc import Callable
from functools import cached_property

from share.gate.context import Candidate, GateContext
from share.gate.rules import GATE_POLICIES
from share.local_config import get_bracket_kind
from share.reasons import Effect
from vault.config.settings import BRACKETS
from vault.links.resolver import Resolver
from vault.paths import SHARED_FOLDER, is_note, is_under
from vault.privacy.headings import HeadingFilter
from vault.root import decode_lossless


class Visibility:
    def __init__(self, context: GateContext, resolver: Resolver, bracket: str) -> None:
        self._context, self._resolver, self._bracket = context, resolver, bracket
        self._visibility_by_path: dict[str, bool] = {}
        self._headings = HeadingFilter(self._read_text, self._is_hidden_target, strips_comments=True)

    def is_visible(self, path: str) -> bool:
        """Return whether `path` is meant for this bracket or a wider one, even if it is currently held."""
        if path not in self._visibility_by_path:
            self._visibility_by_path[path] = is_visible_to(
                self._context, path, self._bracket, self._passes_rules
            )
        return self._visibility_by_path[path]

    def is_private_target(self, target: str, source: str) -> bool:
        """Return whether `target` in the note `source` names a file, of any extension, that is not visible."""
        if not target:
            return False
        if path := self._all_files_resolver.resolve_target(target, source):
            # The label of a cloud placeholder is unknown, so it counts as private.
            return path != source and (path not in self._context.files or not self.is_visible(path))
        return (
            "/" in target and ":" not in target and bool(self._context.never_share.paths.find_match(target))
        )

    def is_heading_masked(self, target: str, fragment: str, source: str) -> bool:
        path = self._resolver.resolve_target(target, source)
        return path is not None and is_note(path) and self._headings.is_masked(path, fragment)

    @cached_property
    def _all_files_resolver(self) -> Resolver:
        return Resolver({*self._context.files, *self._context.inaccessible_paths})

    def _is_hidden_target(self, target: str, source: str) -> bool:
        path = self._resolver.resolve_target(target, source)
        return path is None or (path != source and not self.is_visible(path))

    def _read_text(self, path: str) -> str:
        return decode_lossless(self._context.read_file(path)) if self._context.files[path].blob else ""

    def _passes_rules(self, path: str, bracket: str, as_if_labelled: bool) -> bool:
        candidate = Candidate(path, self._context.files[path], bracket, as_if_labelled)
        rules = GATE_POLICIES[get_bracket_kind(bracket)].rules
        return all(
            reason.effect is Effect.HOLD for rule in rules for reason in rule(self._context, candidate)
        )


def is_visible_to(
    context: GateContext, path: str, bracket: str, passes: Callable[[str, str, bool], bool]
) -> bool:
    """Return whether `path` goes to `bracket` or a wider one, given `passes(path, bracket, as_if_labelled)`."""
    visible_brackets = BRACKETS[BRACKETS.index(bracket) :]
    if is_under(path, SHARED_FOLDER):
        return path.split("/")[1] in visible_brackets and not context.never_share.paths.find_match(path)
    if not is_note(path):
        return passes(path, bracket, True)
    if path in context.records:
        return any(passes(path, other_bracket, False) for other_bracket in visible_brackets)
    label = context.get_label(path)
    return label is not None and label in visible_brackets and passes(path, label, False)
