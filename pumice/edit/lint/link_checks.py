"""The lint rules for links: broken targets, broken fragments and ambiguous targets."""

import heapq
import os
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

from rapidfuzz import fuzz, process

from index.engine import schema
from index.engine.schema import Outline
from index.graph import LinkGraph
from pumice.edit.lint.rules import TEMPLATE_PLACEHOLDER, Finding
from vault.markdown.sections import HeadingIndex, get_heading_key
from vault.model import Heading
from vault.paths import get_name, is_note

MAX_SUGGESTIONS = 1000  # each "did you mean" compares a broken target with every file name, or every heading
_MIN_FRAGMENT_SIMILARITY = 75  # percent


class LinkChecker:
    def __init__(self, graph: LinkGraph) -> None:
        self._graph = graph
        self._snapshot = snapshot = graph.snapshot
        # The index has no complete outline for these, so links into them cannot be checked.
        self._docs_without_outline = snapshot.get_flagged(schema.GENERATED) | snapshot.get_flagged(
            schema.SKIPPED
        )
        self._get_hint = cache(self._build_hint)
        self._get_fragment_error = cache(self._check_fragment)
        self._get_first_candidates = cache(self._find_first_candidates)
        self._fragment_indexes: dict[int, _FragmentIndex] = {}

    def check_targets(self, doc: int) -> Iterator[Finding]:
        path = self._snapshot.paths[doc]
        for (target, _, is_embed, _, line), resolved_path in self._graph.resolve_links(doc):
            if resolved_path is None:
                if not TEMPLATE_PLACEHOLDER.search(target):
                    rule = "broken-embed" if is_embed else "broken-link"
                    yield Finding(path, line, rule, f"'{target}' does not resolve{self._get_hint(target)}")
                continue
            if len(candidates := self._get_first_candidates(target)) > 1:
                other_path = candidates[1] if candidates[0] == resolved_path else candidates[0]
                message = f"'{target}' resolves to {resolved_path}, but also matches {other_path}"
                yield Finding(path, line, "ambiguous-link", message)

    def check_fragments(self, doc: int) -> Iterator[Finding]:
        path = self._snapshot.paths[doc]
        for target, fragment, _, _, line in self._snapshot.get_links(doc):
            if (
                fragment
                and (resolved_path := self._graph.resolve_target(target, path))
                and is_note(resolved_path)
                and (error := self._get_fragment_error(resolved_path, fragment))
            ):
                rule, message = error
                yield Finding(path, line, rule, message)

    def _find_first_candidates(self, target: str) -> list[str]:
        """Return the first two paths in sort order that `target` matches. A relative target has none."""
        if not target or target.startswith("."):
            return []
        candidates = self._graph.resolver.find_candidates(target)
        return heapq.nsmallest(2, candidates) if len(candidates) > 1 else candidates

    def _build_hint(self, target: str) -> str:
        """Return the end of the message for a broken `target`: its cause, a suggestion, or an empty string."""
        resolver = self._graph.resolver
        if ".." not in target and os.path.isfile(self._snapshot.vault.locate_file(target)):
            return ": the file exists, but Obsidian hides dot-files and unknown extensions"
        if owner := self._graph.find_alias_owner(target):
            return f": an alias is not a link target; did you mean [[{resolver.format_target(owner, '')}|{target}]]?"
        if self._get_hint.cache_info().misses > MAX_SUGGESTIONS:
            return ""
        closest_path = self._graph.find_closest_file(target)
        return f"; did you mean '{resolver.format_target(closest_path, '')}'?" if closest_path else ""

    def _check_fragment(self, path: str, fragment: str) -> tuple[str, str] | None:
        """Return a (rule, message) pair if the note at `path` has no heading or block for `fragment`."""
        doc = self._snapshot.doc_by_path[path]
        if TEMPLATE_PLACEHOLDER.search(fragment) or doc in self._docs_without_outline:
            return None
        if doc not in self._fragment_indexes:
            self._fragment_indexes[doc] = _FragmentIndex(self._snapshot.get_outline(doc))
        fragment_index = self._fragment_indexes[doc]
        if fragment_index.has_fragment(fragment):
            return None
        rule = "broken-block" if fragment.startswith("^") else "broken-heading"
        return rule, f"{get_name(path)} has no '{fragment}'{fragment_index.build_hint(fragment)}"


class _FragmentIndex:
    """The headings and block IDs of one note."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._heading_texts = dict.fromkeys([text for _, _, text in outline.headings])
        self._block_fragments = dict.fromkeys(f"^{block_id}" for block_id in outline.block_ids)
        self._suggestion_count = 0

    def has_fragment(self, fragment: str) -> bool:
        if fragment.startswith("^"):
            return fragment.lower() in self._block_fragments
        return fragment in self._heading_texts or self._heading_index.find_heading(fragment) is not None

    def build_hint(self, fragment: str) -> str:
        """Return a suggestion for the broken `fragment`, or "" if none is similar or after `MAX_SUGGESTIONS`."""
        self._suggestion_count += 1
        if self._suggestion_count > MAX_SUGGESTIONS:
            return ""
        match = process.extractOne(
            _normalize_fragment(fragment.rpartition("#")[2]),
            self._normalized_blocks if fragment.startswith("^") else self._normalized_headings,
            scorer=fuzz.ratio,
            score_cutoff=_MIN_FRAGMENT_SIMILARITY,
        )
        return f"; did you mean '{match[2]}'?" if match else ""

    @cached_property
    def _normalized_headings(self) -> dict[str, str]:
        return {text: _normalize_fragment(text) for text in self._heading_texts}

    @cached_property
    def _heading_index(self) -> HeadingIndex:
        return HeadingIndex([Heading(*heading) for heading in self._outline.headings])

    @cached_property
    def _normalized_blocks(self) -> dict[str, str]:
        return {fragment: _normalize_fragment(fragment) for fragment in self._block_fragments}


@lru_cache(maxsize=4096)  # notes from one template have the same headings
def _normalize_fragment(fragment: str) -> str:
    """Normalize for fuzzy matching, so that a slug such as `my-heading` equals `My heading`."""
    return get_heading_key(fragment.replace("-", " "))
