"""Expansion of a plain query word to index terms: the word, its stem variants, and words that start with it."""

from collections.abc import Iterable
from functools import cached_property

from index.engine import schema
from index.engine.analysis import find_accented_words, fold_text, get_stems
from index.snapshot import Frequencies, Snapshot

BODY = (schema.CONTENT,)
NAME_AND_BODY = (schema.NAME, schema.CONTENT)


class TermExpander:
    """Term lookups for one query. The caches are unbounded, so create an instance for each query."""

    def __init__(self, snapshot: Snapshot, query_text: str = "") -> None:
        self.snapshot = snapshot
        # Accents can change a word's stem, so keep each folded word's form from the query.
        self._accented_forms = {fold_text(word): word for word in find_accented_words(query_text)}
        self._stem_variants: dict[str, list[str]] = {}
        self._document_counts: dict[str, int] = {}
        self._postings: dict[tuple[str, str, bool], Frequencies] = {}

    def get_stem_variants(self, word: str) -> list[str]:
        """Return the other indexed words with the same stem as the folded `word`, sorted."""
        if word not in self._stem_variants:
            forms = [word, self._accented_forms.get(word, word)]
            variants: set[str] = set()
            for stem in set(get_stems(forms, self.snapshot.vault.settings.language)):
                variants |= self._find_words_with_stem(stem)
            self._stem_variants[word] = sorted(variants - {word})
        return self._stem_variants[word]

    @cached_property
    def all_words(self) -> list[str]:
        return list(self.get_terms(NAME_AND_BODY))

    def get_terms(self, fields: Iterable[str], prefix: str = "") -> set[str]:
        return set().union(*(self.snapshot.get_terms(field, prefix) for field in fields))

    def get_postings(self, field: str, term: str, *, prefix: bool = False) -> Frequencies:
        """Return the cached result of `Snapshot.get_postings`. Do not modify it."""
        key = field, term, prefix
        if key not in self._postings:
            self._postings[key] = self.snapshot.get_postings(field, term, prefix=prefix)
        return self._postings[key]

    def get_variant_postings(self, field: str, word: str, docs: set[int] | None = None) -> Frequencies:
        """Return the summed frequencies of `word` and its stem variants, in `docs` or in all documents."""
        frequencies: Frequencies = {}
        for form in (word, *self.get_stem_variants(word)):
            postings = self.get_postings(field, form)
            for doc in postings if docs is None else postings.keys() & docs:
                frequencies[doc] = frequencies.get(doc, 0) + postings[doc]
        return frequencies

    def count_word_documents(self, word: str) -> int:
        """Return the document frequency of `word` and its stem variants, or of the prefix if none is indexed."""
        if word not in self._document_counts:
            forms = (word, *self.get_stem_variants(word))
            postings = (self.get_postings(field, form) for field in NAME_AND_BODY for form in forms)
            docs: set[int] = set().union(*postings)
            self._document_counts[word] = len(docs or self.find_word_documents(NAME_AND_BODY, word))
        return self._document_counts[word]

    def find_term_documents(self, fields: Iterable[str], term: str, *, prefix: bool = False) -> set[int]:
        """Return the documents with `term` in any of `fields`, without stem expansion."""
        return set().union(*(self.get_postings(field, term, prefix=prefix) for field in fields))

    def find_word_documents(self, fields: Iterable[str], word: str) -> set[int]:
        """Return the documents with a term that starts with `word` or is a stem variant of it."""
        docs = self.find_term_documents(fields, word, prefix=True)
        for variant in self.get_stem_variants(word):
            if not variant.startswith(word):
                docs |= self.find_term_documents(fields, variant)
        return docs

    def _find_words_with_stem(self, stem: str) -> set[str]:
        candidates = list(self.get_terms(NAME_AND_BODY, prefix=stem))
        candidate_stems = get_stems(candidates, self.snapshot.vault.settings.language)
        words = {
            word for word, word_stem in zip(candidates, candidate_stems, strict=True) if word_stem == stem
        }
        # The two stem fields have the words that this prefix lookup misses.
        entry_prefix = stem + " "
        for entry in self.snapshot.get_terms(schema.IRREGULAR, entry_prefix):
            words.add(entry.removeprefix(entry_prefix))
        for entry in self.snapshot.get_terms(schema.ACCENTED, entry_prefix):
            if self.get_postings(schema.ACCENTED, entry):  # only if a live document has the accented form
                words.add(entry.removeprefix(entry_prefix))
        return words
