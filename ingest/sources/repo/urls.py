"""Recognize the URL of a repository, or of a directory or file in one."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

_WEB_URL = re.compile(r"(?P<origin>https?://(?:[^/@]*@)?(?:www\.)?(?P<host>[^/?#]+))(?P<path>[^?#]*)", re.I)
_GIT_URL = re.compile(r"(?P<repo>.+?\.git)(?:/tree/(?P<tree_path>.+))?")
_PROJECT = r"/[^/]+/[^/]+"
# Older GitLab URLs have no `/-/` before these routes, so they are not the names of subgroups or projects.
_GITLAB_ROUTES = (
    "-|tree|blob|raw|issues|merge_requests|wikis|commits?|tags|releases|pipelines|snippets|uploads"
)
# First path segments that are pages of the forge itself.
_COMMON_ROUTES = "about|explore|search|settings|topics|users"
_GITHUB_ROUTES = (
    "account|advisories|apps|codespaces|collections|contact|customer-stories|education|enterprises?|events|"
    "features|issues|login|marketplace|models|new|newsroom|notifications|organizations|orgs|partners|pricing|"
    "pulls|readme|resources|security|site|solutions|sponsors|stars|team|trending|user-attachments"
)


class _Forge(NamedTuple):
    path_pattern: str  # has the groups `project` and `tree_path`, and optionally `ref_type`
    reserved_routes: str
    file_route: str  # between the repo URL and the ref, in the URL of a file's page
    raw_route: str = "raw"
    has_ref_types: bool = False  # whether `branch/`, `tag/` or `commit/` precedes a ref


_GITLAB = _Forge(
    rf"(?P<project>{_PROJECT}(?:/(?!(?:{_GITLAB_ROUTES})(?:/|$))[^/]+)*)"
    r"(?:(?:/-)?/(?:tree|blob)/(?P<tree_path>.+))?",
    "-|admin|api|dashboard|groups|help|projects|snippets",
    "-/blob",
    "-/raw",
)
_FORGES = {
    "github.com": _Forge(
        rf"(?P<project>{_PROJECT})(?:/(?:tree|blob)/(?P<tree_path>.+))?", _GITHUB_ROUTES, "blob"
    ),
    "gitlab.com": _GITLAB,
    "codeberg.org": _Forge(
        rf"(?P<project>{_PROJECT})(?:/src(?:/(?:(?P<ref_type>branch|tag|commit)/)?(?P<tree_path>.+))?)?",
        "api|assets|attachments|org|repo|user",
        "src",
        has_ref_types=True,
    ),
    "bitbucket.org": _Forge(
        rf"(?P<project>{_PROJECT})(?:/src(?:/(?P<tree_path>.+))?)?",
        "account|blog|dashboard|product|repo|site|snippets",
        "src",
    ),
}
_REF_PREFIXES = {"branch": "refs/heads/", "tag": "refs/tags/"}


class ForgeLocation(NamedTuple):
    forge: _Forge
    repo_url: str
    tree_path: str  # a ref, optionally followed by a path; empty for the default branch
    ref_type: str

    def build_file_url(self, path: str, subpath: str, *, is_raw: bool) -> str:
        """Return the URL of `path` at this location's ref. `subpath` is the part of `tree_path` after the ref."""
        ref = self.tree_path.removesuffix(subpath).rstrip("/") or "HEAD"
        if self.forge.has_ref_types and (self.ref_type or not self.tree_path):
            ref = f"{self.ref_type or 'branch'}/{ref}"
        route = self.forge.raw_route if is_raw else self.forge.file_route
        return f"{self.repo_url.removesuffix('.git')}/{route}/{quote(ref)}/{quote(path)}"


def parse_forge_url(url: str, *, is_repo: bool = False) -> ForgeLocation | None:
    """Return the location that `url` names on a known forge, or None for any other page.

    If `url` is known to name a repo (`is_repo`), GitLab's `/-/` routes are recognized on any host.
    """
    url_match = _WEB_URL.match(url)
    if url_match is None:
        return None
    path = url_match["path"].rstrip("/")
    forge = _FORGES.get(url_match["host"].lower(), _GITLAB if is_repo and "/-/" in path else None)
    if forge is None or re.match(f"/({_COMMON_ROUTES}|{forge.reserved_routes})/", path, re.I):
        return None
    match = re.fullmatch(forge.path_pattern, path)
    if match is None:
        return None
    tree_path = unquote(match["tree_path"] or "").strip("/")
    ref_type = match.groupdict().get("ref_type") or ""
    return ForgeLocation(forge, url_match["origin"] + match["project"], tree_path, ref_type)


def split_tree_url(url: str) -> tuple[str, str]:
    """Return the URL to fetch from, and the ref and path that `url` names, which may be empty."""
    if location := parse_forge_url(url, is_repo=True):
        return location.repo_url, _REF_PREFIXES.get(location.ref_type, "") + location.tree_path
    if match := _GIT_URL.fullmatch(url):
        return match["repo"], unquote(match["tree_path"] or "").strip("/")
    return url, ""
