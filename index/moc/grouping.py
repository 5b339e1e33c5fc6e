"""Grouping a map's notes under headings: dates, tags, types and distinctive terms."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from typing import NamedTuple

from index.engine.analysis import get_stems
from index.engine.stopwords import STOPWORDS
from index.moc.descriptions import LINKS_PREFIX
from index.moc.model import MapEntry

MIN_ENTRIES_TO_GROUP = 9  # fewer notes are easier to read as one list
_MAX_GROUP_FRACTION = 0.7
_MAX_LABEL_GROUP_SIZE = 150  # a label on more notes is a status rather than a topic
_MAX_SCORED_GROUP_SIZE = 40
_LABEL_WEIGHT = 12.0  # explicit metadata outranks any term
_MAX_TERM_WEIGHT = 4.0
_MIN_IDF = 0.5  # that of a word in 60% of the vault's notes
_WORD = re.compile(r"[^\W\d_]{3,}|\b[A-Z]{2}\b")
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-.](\d\d)")
# Words that occur in the description of almost any tool or note.
_GENERIC_WORDS = frozenset(
    """according add advanced allow another
    automatic auto based better create custom display easy easily enhanced get help helper
    like links covers let make manager new note one open plus provide quick show simple smart support tool use using via
    way within without""".split()  # noqa: SIM905
)


class _Candidate(NamedTuple):
    """A possible heading. The sets hold indices into the list of entries."""

    heading: str
    weight: float
    members: set[int]
    fallback_members: set[int]  # added only if no selected heading has them as members

    def compute_score(self, member_count: int) -> float:
        return self.weight * sqrt(min(member_count, _MAX_SCORED_GROUP_SIZE))


def group_entries(
    entries: Sequence[MapEntry], get_idf: Callable[[str], float], language: str
) -> dict[str, list[MapEntry]]:
    """Assign each entry to its most informative heading. `get_idf` gives a word's IDF in the whole vault."""
    if len(entries) < MIN_ENTRIES_TO_GROUP:
        return {"Notes": list(entries)} if entries else {}
    groups = _group_by_date(entries)
    if groups:
        entries = [entry for entry in entries if not _YEAR_AND_MONTH.match(entry.name)]
    min_group_size = 2 if len(entries) < 60 else 3 + len(entries) // 1000
    candidates = _find_label_candidates(entries) + _find_term_candidates(
        entries, min_group_size, get_idf, language
    )
    max_group_size = len(entries) * _MAX_GROUP_FRACTION
    candidates = [candidate for candidate in candidates if len(candidate.members) <= max_group_size]
    members_by_heading, unassigned = _select_headings(candidates, len(entries), min_group_size)
    for heading in sorted(members_by_heading, key=str.lower):
        groups[heading] = [entries[index] for index in members_by_heading[heading]]
    if unassigned:
        groups["Other notes" if groups else "Notes"] = [entries[index] for index in unassigned]
    return {
        heading: sorted(members, key=lambda entry: (entry.name.lower(), entry.path))
        for heading, members in groups.items()
    }


def _select_headings(
    candidates: Sequence[_Candidate], entry_count: int, min_group_size: int
) -> tuple[dict[str, set[int]], set[int]]:
    """Greedily select the best candidate for the unassigned entries. Return the groups and the entries left over."""
    unassigned = set(range(entry_count))
    queue = [
        (-candidate.compute_score(len(candidate.members)), candidate.heading, index)
        for index, candidate in enumerate(candidates)
    ]
    heapq.heapify(queue)
    members_by_heading: dict[str, set[int]] = defaultdict(set)
    selected = []
    max_heading_count = 2.5 * sqrt(entry_count)
    while queue and len(members_by_heading) < max_heading_count:
        queued_priority, heading, index = heapq.heappop(queue)
        candidate = candidates[index]
        members = candidate.members & unassigned
        if len(members) < min_group_size:
            continue
        priority = -candidate.compute_score(len(members))
        if priority > queued_priority:  # its score dropped, because other headings took some members
            heapq.heappush(queue, (priority, heading, index))
        else:
            members_by_heading[heading] |= members
            selected.append(candidate)
            unassigned -= members
    selected.sort(key=lambda candidate: len(candidate.fallback_members))  # the most specific first
    for candidate in selected:
        members_by_heading[candidate.heading] |= candidate.fallback_members & unassigned
        unassigned -= candidate.fallback_members
    return members_by_heading, unassigned


def _group_by_date(entries: Sequence[MapEntry]) -> dict[str, list[MapEntry]]:
    """Group by year or month, newest first, if most names start with a date. Otherwise return no groups."""
    dated_entries = [
        (match.groups(), entry) for entry in entries if (match := _YEAR_AND_MONTH.match(entry.name))
    ]
    if len(dated_entries) * 2 <= len(entries):
        return {}
    month_count = len({year_and_month for year_and_month, _ in dated_entries})
    by_month = len(dated_entries) > 8 * month_count
    groups: dict[str, list[MapEntry]] = defaultdict(list)
    for (year, month), entry in dated_entries:
        groups[f"{year}-{month}" if by_month else year].append(entry)
    return dict(sorted(groups.items(), reverse=True))


def _find_label_candidates(entries: Sequence[MapEntry]) -> list[_Candidate]:
    """Return a candidate for each tag, category and type."""
    members_by_heading: dict[str, set[int]] = defaultdict(set)
    for index, entry in enumerate(entries):
        headings = [*(f"Tagged {tag}" for tag in entry.tags), *entry.categories]
        if type_name := entry.type.strip("[]"):
            headings.append(type_name.capitalize())
        for heading in headings:
            members_by_heading[heading].add(index)
    return [
        _Candidate(heading, _LABEL_WEIGHT, members, fallback_members=set())
        for heading, members in members_by_heading.items()
        if len(members) <= _MAX_LABEL_GROUP_SIZE
    ]


def _find_term_candidates(
    entries: Sequence[MapEntry], min_group_size: int, get_idf: Callable[[str], float], language: str
) -> list[_Candidate]:
    """Return a candidate for each stem that several entry names share."""
    name_words = [_WORD.findall(entry.name) for entry in entries]
    description_words = [_WORD.findall(entry.description) for entry in entries]
    if sum(entry.description.startswith(LINKS_PREFIX) for entry in entries) * 2 > len(entries):
        # Most descriptions are lists of linked notes' names, so treat their words as name words.
        name_words = [
            name + description for name, description in zip(name_words, description_words, strict=True)
        ]
    vocabulary = sorted({word.lower() for words in (*name_words, *description_words) for word in words})
    stem_by_word = dict(zip(vocabulary, get_stems(vocabulary, language), strict=True))

    name_postings: dict[str, set[int]] = defaultdict(set)
    description_postings: dict[str, set[int]] = defaultdict(set)
    variant_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for index in range(len(entries)):
        for word in name_words[index]:
            stem = stem_by_word[word.lower()]
            name_postings[stem].add(index)
            variant_counts[stem][word] += 1
        for word in description_words[index]:
            description_postings[stem_by_word[word.lower()]].add(index)

    generic_stems = set(get_stems(sorted(STOPWORDS | _GENERIC_WORDS), language))
    is_small_map = min_group_size > len(entries) / 30
    candidates = []
    for stem in sorted(name_postings.keys() - generic_stems):
        members = name_postings[stem]
        # A word that descriptions rarely use is probably a person's name rather than a topic.
        is_topic = is_small_map or len(description_postings[stem]) * 4 >= len(members)
        if len(members) < min_group_size or not is_topic:
            continue
        counts = variant_counts[stem]
        word = min(counts, key=lambda variant: (-counts[variant], len(variant), variant))
        weight = min(get_idf(word.lower()), _MAX_TERM_WEIGHT)
        if weight > _MIN_IDF:
            candidates.append(
                _Candidate(word[0].upper() + word[1:], weight, members, description_postings[stem])
            )
    return candidates
