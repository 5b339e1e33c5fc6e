"""Fetch and parse robots.txt as RFC 9309 specifies."""

import re
from urllib.parse import urljoin

from protego import Protego

from ingest.errors import NetworkError, SourceError
from ingest.web.http import Fetcher, RedirectLoopError

ROBOT_NAME = "Pumice"
_MAX_ROBOTS_BYTES = 500 * 1024
_USER_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+(?P<product_token>\*|[\w-]+)", re.I)


def fetch_robots(fetcher: Fetcher, url: str) -> Protego:
    """Fetch the rules of `url`'s origin. A 4xx status or a redirect loop allows every URL, a 5xx status none."""
    try:
        response = fetcher.fetch_url(urljoin(url, "/robots.txt"))
    except RedirectLoopError:
        return Protego.parse("")
    except SourceError as error:
        raise SourceError(f"robots.txt cannot be read: {error}") from error
    if response.is_transient_error:
        raise NetworkError(
            f"robots.txt returned HTTP {response.status}, which disallows crawling. Try again later"
        )
    lines = response.data[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace").splitlines()
    if len(response.data) > _MAX_ROBOTS_BYTES:
        lines.pop()  # a truncated rule would match more paths than the complete rule
    return Protego.parse("\n".join(map(_normalize_user_agent, lines)))


def _normalize_user_agent(line: str) -> str:
    """Make a User-agent line match only the whole product token. Protego also matches a prefix, such as `pu`."""
    match = _USER_AGENT_LINE.match(line)
    if match is None or match["product_token"] == "*":
        return line
    return f"User-agent: {ROBOT_NAME if match['product_token'].lower() == ROBOT_NAME.lower() else 'other'}"
