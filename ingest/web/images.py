"""Download the images that a converted page embeds."""

import re
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import batched

from markdown_it.common.utils import unescapeAll

from ingest.errors import SourceError
from ingest.limits import check_size
from ingest.model import FetchedImages, Image
from ingest.web.http import Fetcher
from vault.errors import PumiceError
from vault.markdown.edits import apply_edits
from vault.markdown.parser import scan_markdown
from vault.model import MARKDOWN, Link
from vault.urls import is_web

MAX_IMAGE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 50_000_000  # for one page
MAX_IMAGE_COUNT = 100  # for one page
_CONCURRENCY = 4
_TOTAL_TIMEOUT_FACTOR = 4  # no download starts later than this multiple of `--timeout`
# The file signature for each extension. SVG is absent, because it can contain scripts.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n",
    "jpg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi[fs]",
    "bmp": rb"BM....\0\0\0\0",
}


def fetch_body_images(body: str, page_url: str, timeout: float) -> FetchedImages:
    """Download the images of the Markdown `body`. A failure is counted in a notice, and raises no error."""
    urls = list(dict.fromkeys(link.target for link in _find_image_links(body)))
    if not urls:
        return FetchedImages({})
    images: dict[str, Image] = {}
    reasons = []
    total_bytes = 0
    deadline = time.monotonic() + timeout * _TOTAL_TIMEOUT_FACTOR
    fetcher = Fetcher(page_url, timeout, max_bytes=MAX_IMAGE_BYTES)
    with fetcher, ThreadPoolExecutor(_CONCURRENCY) as pool:
        for batch in batched(urls[:MAX_IMAGE_COUNT], _CONCURRENCY, strict=False):
            if total_bytes > MAX_TOTAL_BYTES:
                break
            if time.monotonic() > deadline:
                reasons.append(f"the downloads timed out (--timeout is {timeout:g} s)")
                break
            futures = {url: pool.submit(_fetch_image, fetcher, url) for url in batch}
            for url, future in futures.items():
                try:
                    image = future.result()
                    total_bytes += len(image.data)
                    check_size(total_bytes, MAX_TOTAL_BYTES, "the total size of the images")
                    images[url] = image
                except PumiceError as error:
                    reasons.append(str(error))
    if len(urls) > MAX_IMAGE_COUNT:
        reasons.append(f"the limit is {MAX_IMAGE_COUNT} images for a page")
    if not reasons:
        return FetchedImages(images)
    summary = "; ".join(list(dict.fromkeys(reasons))[:3])
    notice = (
        f"{len(urls) - len(images):,} of {len(urls):,} images were not saved, and keep their URLs: {summary}"
    )
    return FetchedImages(images, [notice])


def replace_image_urls(body: str, targets_by_url: Mapping[str, str]) -> str:
    """Return `body` with each image URL in `targets_by_url` replaced by its encoded link target."""
    links = [link for link in _find_image_links(body) if link.target in targets_by_url]
    return apply_edits(body, [(link.target_span, targets_by_url[link.target]) for link in links])


def _find_image_links(body: str) -> list[Link]:
    if "![" not in body:
        return []
    links = scan_markdown(body, include_web_links=True).inline.app_links
    return [link for link in links if link.embed and link.style == MARKDOWN and is_web(link.target)]


def _fetch_image(fetcher: Fetcher, url: str) -> Image:
    response = fetcher.fetch_url(unescapeAll(url))
    response.raise_for_status()
    for extension, signature in _SIGNATURES.items():
        if re.match(signature, response.data, re.S):
            return Image(response.data, extension)
    raise SourceError(f"the format is not one of {', '.join(_SIGNATURES)}")
