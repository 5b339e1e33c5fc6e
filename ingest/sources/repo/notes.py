"""Convert the files of one commit to an overview note and one note for each documentation file."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from ingest.crosslinks import REPO_BASE_URL
from ingest.formats.registry import Origin, convert_document
from ingest.limits import MAX_SOURCE_BYTES
from ingest.model import ChildPage, Content, Draft
from ingest.sources.page_notices import summarize_page_notices
from ingest.sources.repo.manifests import (
    MANIFEST_PARSERS,
    compute_language_shares,
    detect_licence,
    parse_dependencies,
)
from ingest.sources.repo.urls import ForgeLocation, parse_forge_url, split_tree_url
from vault.charset import decode_text
from vault.errors import InputError
from vault.markdown.escape import encode_link_url, escape_line, format_code_block
from vault.markdown.sanitize import sanitize_markdown
from vault.paths import get_extension, get_folder, get_name, get_stem
from vault.urls import get_source_key, strip_credentials

MAX_DOCS = 1000
MAX_DOC_BYTES = 2_000_000
_MAX_LAYOUT_ENTRIES = 60
_MAX_MANIFESTS = 20
_IMAGE_EXTENSIONS = ("png", "jpg", "jpeg", "gif", "svg", "webp")
_EXCLUDED_DIRECTORY = re.compile(r"(^|/)(\.[^/]+|node_modules|vendor|third_party|testdata|fixtures)/")
_DOCS_DIRECTORY = re.compile(r"(^|/)docs?/")
_LICENCE_NAME = re.compile(r"(licen[sc]e|copying|unlicense)\b", re.I)


class CommitFiles(NamedTuple):
    commit: str
    date: str
    subject: str
    subpath: str  # the directory or file to ingest; empty for the whole repo
    sizes: Mapping[str, int]  # of every file under `subpath`
    contents: Mapping[str, bytes]  # of the files that `select_files` chose
    notices: Sequence[str]  # about the files that were skipped
    real_paths: Mapping[str, str]  # by path; differs from the path for a symbolic link

    def get_relative_path(self, path: str) -> str:
        return path[len(self.subpath) :].lstrip("/")

    def read_text(self, path: str) -> str:
        """Decode the file at `path`. Return an empty string if it is binary."""
        try:
            return decode_text(self.contents[path])
        except InputError:
            return ""


def select_files(sizes: Mapping[str, int], subpath: str) -> tuple[list[str], list[str]]:
    """Return the paths of docs, manifests and licences, shallowest first, and notices about those above a limit."""
    candidates = [
        path
        for path in sizes
        if not _EXCLUDED_DIRECTORY.search(path[len(subpath) :])
        and (_is_doc(path) or get_name(path) in MANIFEST_PARSERS or is_overview_file(path, subpath))
    ]
    selected: list[str] = []
    notices = []
    total_size = 0
    for path in sorted(candidates, key=lambda path: (path.count("/"), path)):
        if sizes[path] > MAX_DOC_BYTES:
            notices.append(f"{path} was skipped: it is larger than the limit of {MAX_DOC_BYTES / 1e6:.0f} MB")
            continue
        total_size += sizes[path]
        if len(selected) == MAX_DOCS or total_size > MAX_SOURCE_BYTES:
            notices.append(
                f"only the first {len(selected):,} files were read; ingest the tree URL of a directory for the rest"
            )
            break
        selected.append(path)
    return selected, notices


def build_repo_draft(
    files: CommitFiles, source: str, ingested_sources: Sequence[str], encoding: str
) -> Draft:
    """Convert `files`. Those `ingested_sources` whose file is not in the commit are reported as deleted."""
    repo_url, _ = split_tree_url(source)
    title = get_source_key(repo_url).rpartition("/")[2]
    if files.subpath:
        title += f" {get_name(files.subpath)}"
    overview_paths = [path for path in files.contents if is_overview_file(path, files.subpath)]
    readme_path = next((path for path in overview_paths if not _is_licence(path)), None)
    licence_path = next(filter(_is_licence, overview_paths), None)
    licence = detect_licence(files.read_text(licence_path)) if licence_path else ""
    ingested = set(ingested_sources)
    sources_by_path = {
        path: _get_child_source(source, files.get_relative_path(path), ingested) for path in files.sizes
    }
    readme_paths = {readme_path, files.real_paths[readme_path]} if readme_path else set()
    doc_paths = {
        path
        for path in files.contents
        if _is_doc(path) and path != readme_path and not _is_licence(path)
        # The target of a README symlink is in the overview, but a note that it already has stays up to date.
        if path not in readme_paths or sources_by_path[path] in ingested
    }

    resolver = _LinkResolver(readme_paths, doc_paths, parse_forge_url(source, is_repo=True), files.subpath)
    documents: dict[str, Content] = {}
    notices = list(files.notices)
    paths_to_convert = sorted(doc_paths)
    if readme_path:
        paths_to_convert.append(readme_path)
    for path in paths_to_convert:
        real_path = files.real_paths[path]
        name = get_name(real_path if _is_doc(real_path) else path)
        origin = Origin(name, resolve_url=partial(resolver.resolve_target, real_path), encoding=encoding)
        try:
            documents[path] = convert_document(files.contents[path], origin)
        except InputError as error:
            notices.append(f"{path} was skipped: {error}")
    notices += summarize_page_notices({path: content.notices for path, content in documents.items()})

    pages = [
        ChildPage(
            sources_by_path[path],
            documents[path],
            [REPO_BASE_URL + quote(path)],
            qualifier=get_name(get_folder(path)) or title,
        )
        for path in sorted(doc_paths & documents.keys())
    ]
    readme_body = documents[readme_path].body if readme_path in documents else ""
    body = _render_overview(files, licence, readme_body, pages)
    properties = {"commit": files.commit, "published": files.date, "licence": licence}
    deleted_sources = sorted(ingested - set(sources_by_path.values()))
    return Draft(Content(title, body, "repo", properties, notices), pages, deleted_sources)


def _get_child_source(source: str, relative_path: str, ingested_sources: Collection[str]) -> str:
    """Return the `source` property for the file at `relative_path` under the repo URL `source`."""
    # The form of release 0.1.0, which is no valid URL after a query string or on every forge.
    generic_source = (
        source.rstrip("/") + ("/" if "/tree/" in source else "/blob/HEAD/") + quote(relative_path)
    )
    location = parse_forge_url(source, is_repo=True)
    if location is None or generic_source in ingested_sources:
        return generic_source
    if location.tree_path:
        return f"{source.partition('?')[0].rstrip('/')}/{quote(relative_path)}"
    return location.build_file_url(relative_path, "", is_raw=False)


class _LinkResolver(NamedTuple):
    readme_paths: Collection[str]  # the README, and its target if it is a symbolic link
    doc_paths: Collection[str]
    forge_location: ForgeLocation | None
    subpath: str

    def resolve_target(self, page_path: str, target: str) -> str | None:
        """Return the URL of the relative link `target` in the file `page_path`, or None if it has none.

        A file that becomes a note gets a URL under REPO_BASE_URL. Any other file gets its URL on the forge.
        """
        target_path, separator, fragment = target.partition("#")
        path = page_path
        if target_path:
            path = posixpath.normpath(posixpath.join("/", get_folder(page_path), target_path)).lstrip("/")
        if path in self.readme_paths and path != page_path:
            return REPO_BASE_URL
        for candidate in (path, f"{path}/README.md", f"{path}/index.md", f"{path}.md"):
            if candidate in self.doc_paths:
                return f"{REPO_BASE_URL}{quote(candidate)}{separator}{fragment}"
        if not self.forge_location or ":" in target_path:
            return None
        is_image = get_extension(path) in _IMAGE_EXTENSIONS
        return self.forge_location.build_file_url(path, self.subpath, is_raw=is_image) + separator + fragment


def _is_doc(path: str) -> bool:
    extension = get_extension(path)
    if extension in ("txt", "adoc"):
        return bool(_DOCS_DIRECTORY.search(path)) and get_name(path) not in MANIFEST_PARSERS
    return extension in ("md", "markdown", "mdx", "rst")


def _is_licence(path: str) -> bool:
    return bool(_LICENCE_NAME.match(get_name(path)))


def is_overview_file(path: str, subpath: str) -> bool:
    """Return True for a README or licence directly in `subpath`, and for `subpath` itself if that is a file."""
    if path == subpath:
        return True
    return get_folder(path) == subpath and (get_stem(path).lower() == "readme" or _is_licence(path))


def _render_overview(files: CommitFiles, licence: str, readme_body: str, pages: Sequence[ChildPage]) -> str:
    sections = {
        "README": readme_body,
        "Docs": "\n".join(map(_render_page_entry, pages)),
        "Layout": _render_layout(files),
        "Dependencies": _render_dependencies(files),
    }
    blocks = [_render_summary(files, licence)]
    blocks += [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    return "\n\n".join(block.strip() for block in blocks) + "\n"


def _render_page_entry(page: ChildPage) -> str:
    label = escape_line(page.content.title).replace("]", ")")
    return f"- [{label}]({encode_link_url(page.urls[0])})"


def _render_summary(files: CommitFiles, licence: str) -> str:
    shares = compute_language_shares(files.sizes)
    fields = {
        "Commit": f"`{files.commit}` of {files.date}: {escape_line(files.subject)}",
        "Licence": escape_line(licence) or "none found",
        "Languages": ", ".join(f"{language} {share:.0%}" for language, share in shares if share >= 0.01),
    }
    return "\n".join(f"- **{name}:** {value}" for name, value in fields.items() if value)


def _render_layout(files: CommitFiles) -> str:
    """List the top-level entries, directories first and with their file counts."""
    file_counts: Counter[str] = Counter()
    for path in files.sizes:
        name, slash, _ = (files.get_relative_path(path) or get_name(path)).partition("/")
        file_counts[name + slash] += 1
    lines = []
    for name in sorted(file_counts, key=lambda name: (not name.endswith("/"), name))[:_MAX_LAYOUT_ENTRIES]:
        noun = "file" if file_counts[name] == 1 else "files"
        lines.append(f"{name}  ({file_counts[name]:,} {noun})" if name.endswith("/") else name)
    return sanitize_markdown(format_code_block("\n".join(lines), "text"))


def _render_dependencies(files: CommitFiles) -> str:
    manifest_paths = [path for path in files.contents if get_name(path) in MANIFEST_PARSERS]
    lines = []
    for path in manifest_paths[:_MAX_MANIFESTS]:
        if dependencies := parse_dependencies(get_name(path), files.read_text(path)):
            lines.append(f"- {escape_line(path)}: {escape_line(strip_credentials(', '.join(dependencies)))}")
    return "\n".join(lines)
