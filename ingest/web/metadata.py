"""Read the properties of a note from the <meta> elements of a page."""

import re
from collections import defaultdict
from collections.abc import Mapping

from lxml.html import HtmlElement

from ingest.web.elements import collapse_whitespace

_GENERAL_NAMES = {
    "author": ("author",),
    "published": ("article:published_time",),
    "description": ("description",),
}
_CITATION_NAMES = {
    "title": ("citation_title",),
    "author": ("citation_author", "citation_authors"),
    "published": ("citation_publication_date", "citation_date", "citation_online_date", "citation_year"),
    "doi": ("citation_doi",),
    "journal": ("citation_journal_title", "citation_conference_title", "citation_inbook_title"),
    "volume": ("citation_volume",),
    "issue": ("citation_issue",),
    "first_page": ("citation_firstpage",),
    "last_page": ("citation_lastpage",),
    "publisher": ("citation_publisher", "citation_dissertation_institution"),
    "issn": ("citation_issn",),
    "isbn": ("citation_isbn",),
    "arxiv": ("citation_arxiv_id",),
    "pmid": ("citation_pmid",),
}


def read_general_properties(tree: HtmlElement) -> dict[str, str]:
    return {name: values[0] for name, values in _read_meta_values(tree, _GENERAL_NAMES).items()}


def read_citation_properties(tree: HtmlElement) -> dict[str, str]:
    """Return the `citation_*` metadata of a scholarly page, including its `title`."""
    properties = {
        name: "; ".join(values) if name == "author" else values[0]
        for name, values in _read_meta_values(tree, _CITATION_NAMES).items()
    }
    if re.fullmatch(r"\d{4}(/\d\d?){1,2}", properties.get("published", "")):
        properties["published"] = "-".join(part.zfill(2) for part in properties["published"].split("/"))
    return properties


def _read_meta_values(tree: HtmlElement, meta_names: Mapping[str, tuple[str, ...]]) -> dict[str, list[str]]:
    """Map each property to the values of the first of its `meta_names` that the page has."""
    values = defaultdict(list)
    for meta in tree.iter("meta"):
        if content := collapse_whitespace(meta.get("content", "")):
            values[(meta.get("name") or meta.get("property") or "").lower()].append(content)
    return {
        property_name: values[name]
        for property_name, names in meta_names.items()
        if (name := next((name for name in names if name in values), ""))
    }
