"""HTTP downloads with size and time limits. A public host cannot redirect to a private address."""

import gzip
import io
import ipaddress
import socket
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import httpx

from ingest.errors import NetworkError, SourceError
from ingest.limits import MAX_PAGE_BYTES, MAX_SOURCE_BYTES, check_size
from ingest.web.meta_refresh import find_refresh_target
from ingest.web.tls import create_ssl_context
from vault.charset import decode_text
from vault.urls import strip_credentials

USER_AGENT = "Pumice/0.1 (personal note-taking tool)"
MAX_REDIRECTS = 10
MAX_RETRY_DELAY = 30.0  # seconds
MIN_BYTES_PER_SECOND = 20_000
_MAX_RETRIES = 2
_DEFAULT_RETRY_DELAY = 1.0
_SUCCESS_STATUSES = (200, 203)
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_CONDITIONAL_HEADERS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}  # by response header


class RedirectLoopError(SourceError):
    """A URL redirects more than MAX_REDIRECTS times."""


class Response(NamedTuple):
    url: str  # after redirects, without credentials
    status: int
    headers: httpx.Headers
    data: bytes

    @property
    def media_type(self) -> str:
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def file_name(self) -> str:
        """The file name in Content-Disposition, or an empty string."""
        message = Message()
        message["content-disposition"] = self.headers.get("content-disposition", "")
        return message.get_filename("")

    @property
    def text(self) -> str:
        """The decoded body. A declared charset is read as in browsers, where ISO-8859-1 means windows-1252."""
        return decode_text(self.data, self.headers.get("content-type", ""))

    @property
    def validators(self) -> dict[str, str]:
        """The headers for a later conditional request, and under `url` the URL that they are valid for."""
        validators = {"url": self.url}
        for response_header, request_header in _CONDITIONAL_HEADERS.items():
            value = self.headers.get(response_header, "")
            if value and value.isascii():  # httpx receives any header value, but sends only ASCII
                validators[request_header] = value
        return validators

    def find_redirect_target(self) -> str:
        """Return the URL reference of an HTTP redirect or a meta refresh, or an empty string."""
        if self.status in _REDIRECT_STATUSES:
            return str(self.headers.get("location", ""))
        if self.status in _SUCCESS_STATUSES and "html" in self.media_type:
            return find_refresh_target(
                self.url, self.headers.get("refresh", ""), self.data, lambda: self.text
            )
        return ""

    @property
    def is_transient_error(self) -> bool:
        return self.status >= 500 or self.status == 429

    def raise_for_status(self) -> None:
        """Raise NetworkError for a transient error, and SourceError for any other status but success or 304."""
        if self.status in (401, 403):
            raise SourceError(f"the site requires a sign-in or blocks automated clients (HTTP {self.status})")
        if self.status not in (*_SUCCESS_STATUSES, 304):
            error_type = NetworkError if self.is_transient_error else SourceError
            phrase = httpx.codes.get_reason_phrase(self.status)
            raise error_type(f"the server returned HTTP {self.status} {phrase}".strip())


@cache
def resolve_host(host: str) -> list[str]:
    """Return the IP addresses of `host`. A failed lookup gives none, because a proxy may still resolve it."""
    try:
        results = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return [str(socket_address[0]) for *_, socket_address in results]


class Fetcher:
    """The HTTP client for one source. Private addresses are allowed only if `start_url` resolves to one."""

    def __init__(
        self,
        start_url: str,
        timeout: float,
        transport: httpx.BaseTransport | None = None,
        resolve: Callable[[str], list[str]] = resolve_host,
        *,
        max_bytes: int | None = None,
    ) -> None:
        """`max_bytes` replaces the default size limit of a response body, which depends on its content type."""
        self._max_bytes = max_bytes
        self._start_url = _parse_http_url(start_url)
        self._timeout = timeout
        self._resolve = resolve
        try:
            self._client = httpx.Client(
                headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
                timeout=timeout,
                transport=transport,
                verify=create_ssl_context(),
            )
        except OSError as error:
            raise NetworkError(f"the certificates in SSL_CERT_FILE cannot be read ({error})") from error
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            raise NetworkError(
                f"a proxy setting, such as ALL_PROXY or NO_PROXY, cannot be used ({error})"
            ) from error
        self._is_start_private = self._has_private_address(self._start_url)
        self._retry_time = 0.0  # no thread sends a request before this `time.monotonic()` value

    def __enter__(self) -> Fetcher:
        return self

    def __exit__(self, *error: object) -> None:
        self._client.close()

    def fetch_url(
        self,
        url: str,
        validators: Mapping[str, str] = {},
        may_follow: Callable[[str], bool] = lambda url: True,
    ) -> Response:
        """GET `url` and follow redirects. If `may_follow` rejects a redirect's target, return the redirect.

        A meta refresh counts as a redirect with status 301. `validators`, from an earlier response, make the request
        conditional.
        """
        target = _parse_http_url(url)
        allow_private = self._is_start_private
        for _ in range(MAX_REDIRECTS + 1):
            if not self._has_private_address(target):
                allow_private = False  # for the rest of the redirect chain
            elif not allow_private:
                raise SourceError(f"a public host refers to the private address {target.host}")
            response = self._fetch_with_retries(target, validators, allow_private=allow_private)
            location = response.find_redirect_target()
            if not location:
                return response
            target = _parse_http_url(location, base_url=target)
            if not may_follow(str(target)):
                return response if response.status in _REDIRECT_STATUSES else response._replace(status=301)
        raise RedirectLoopError(f"the URL redirects in a loop, or more than {MAX_REDIRECTS} times")

    def _has_private_address(self, url: httpx.URL) -> bool:
        return not all(map(_is_public_address, self._resolve(_get_ascii_host(url))))

    def _fetch_with_retries(
        self, url: httpx.URL, validators: Mapping[str, str], *, allow_private: bool
    ) -> Response:
        for attempt in range(_MAX_RETRIES + 1):
            time.sleep(max(0.0, self._retry_time - time.monotonic()))
            response = self._fetch_with_deadline(url, validators, allow_private=allow_private)
            delay = _get_retry_delay(response) if attempt < _MAX_RETRIES else None
            if delay is None:
                break
            if delay > MAX_RETRY_DELAY:
                raise NetworkError(
                    f"HTTP {response.status}: Retry-After is {delay:.0f} s, "
                    f"above the maximum of {MAX_RETRY_DELAY:.0f} s. Try again later"
                )
            self._retry_time = time.monotonic() + delay
        return response

    def _fetch_with_deadline(
        self, url: httpx.URL, validators: Mapping[str, str], *, allow_private: bool
    ) -> Response:
        """Download `url` in a thread, within the timeout plus one second for every MIN_BYTES_PER_SECOND received.

        The timeout of httpx applies to each read, so it never stops a server that sends bytes slowly.
        """
        future: Future[Response] = Future()
        deadline = time.monotonic() + self._timeout
        timeout_error = NetworkError(f"the request timed out (--timeout is {self._timeout:g} s)")

        def extend_deadline(byte_count: int) -> None:
            nonlocal deadline
            deadline += byte_count / MIN_BYTES_PER_SECOND

        def run_download() -> None:
            try:
                future.set_result(
                    self._send_request(url, validators, extend_deadline, allow_private=allow_private)
                )
            except BaseException as error:
                future.set_exception(error)

        worker = threading.Thread(target=run_download, daemon=True)
        worker.start()
        while worker.is_alive():
            remaining_seconds = deadline - time.monotonic()
            if remaining_seconds <= 0:
                raise timeout_error
            worker.join(remaining_seconds)
        try:
            return future.result()
        except httpx.TimeoutException as error:
            raise timeout_error from error
        except httpx.RemoteProtocolError as error:
            raise NetworkError(f"the response is truncated or malformed ({error})") from error
        except (
            httpx.InvalidURL,
            UnicodeError,
        ) as error:  # httpx parses Location even if it does not follow it
            raise SourceError("the redirect target is not an HTTP URL") from error
        except (httpx.HTTPError, OSError) as error:
            raise NetworkError(f"{url.host} cannot be reached ({error})") from error

    def _send_request(
        self,
        url: httpx.URL,
        validators: Mapping[str, str],
        on_bytes_received: Callable[[int], None],
        *,
        allow_private: bool,
    ) -> Response:
        """Send one GET request. The body is read only if the status is a success."""
        response_url = strip_credentials(str(url.copy_with(fragment=None)))
        headers = {}
        if validators.get("url") == response_url:
            headers = {name: value for name, value in validators.items() if name != "url"}
        start_url = self._start_url
        is_same_origin = (url.scheme, url.netloc) == (start_url.scheme, start_url.netloc)
        auth = (start_url.username, start_url.password) if is_same_origin and start_url.userinfo else None
        extensions = {} if allow_private else {"trace": _build_peer_check(_get_ascii_host(url))}
        with self._client.stream("GET", url, headers=headers, auth=auth, extensions=extensions) as stream:
            if stream.status_code == 304:
                stream.read()  # there is no body, but httpx closes the connection of an unread response
            data = b""
            if stream.status_code in _SUCCESS_STATUSES:
                data = _read_body(stream, on_bytes_received, self._max_bytes)
            return Response(response_url, stream.status_code, stream.headers, data)


def decompress_gzip(data: bytes, max_bytes: int) -> bytes:
    """Decompress `data`. Raise SourceError if it is invalid or expands to more than `max_bytes`."""
    try:
        decompressed = gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_bytes + 1)
    except EOFError as error:
        raise SourceError("the gzip data is truncated") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SourceError("the gzip data is corrupt") from error
    check_size(len(decompressed), max_bytes, "the decompressed response")
    return decompressed


def _read_body(
    stream: httpx.Response, on_bytes_received: Callable[[int], None], max_bytes: int | None
) -> bytes:
    """Read and decompress the body, within `max_bytes` or else the size limit for its content type."""
    if max_bytes is None:
        max_bytes = MAX_PAGE_BYTES if "html" in stream.headers.get("content-type", "") else MAX_SOURCE_BYTES
    content_length = stream.headers.get("content-length", "")
    if content_length.isdigit():
        check_size(int(content_length), max_bytes, "the response")
    chunks = []
    byte_count = 0
    for chunk in stream.iter_raw():
        chunks.append(chunk)
        byte_count += len(chunk)
        on_bytes_received(len(chunk))
        check_size(byte_count, max_bytes, "the response")
    encoding = stream.headers.get("content-encoding", "").lower()
    if encoding in ("gzip", "x-gzip"):
        return decompress_gzip(b"".join(chunks), max_bytes)
    if encoding in ("deflate", "br", "zstd", "compress") or "," in encoding:
        raise SourceError(f"the response has Content-Encoding '{encoding}', but only gzip was requested")
    return b"".join(chunks)


def _is_public_address(ip_address: str) -> bool:
    parsed = ipaddress.ip_address(ip_address.partition("%")[0])  # without an IPv6 zone ID
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global


def _get_ascii_host(url: httpx.URL) -> str:
    """Return the host as it is resolved and connected to. `url.host` decodes an IDN to Unicode."""
    return url.raw_host.decode()


def _parse_http_url(url: str, base_url: httpx.URL | None = None) -> httpx.URL:
    try:
        parsed = base_url.join(url) if base_url else httpx.URL(url)
        is_http = parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError) as error:
        raise SourceError(f"the URL is invalid ({error})") from error
    if not is_http:
        raise SourceError(f"'{strip_credentials(url)[:80]}' is not an HTTP URL")
    return parsed


def _get_retry_delay(response: Response) -> float | None:
    """Return the seconds to wait before a retry, or None if the request must not be retried."""
    if response.status not in (429, 503):
        return None
    retry_after = response.headers.get("retry-after", "").strip()
    if not retry_after:
        return _DEFAULT_RETRY_DELAY if response.status == 429 else None
    try:
        if retry_after.isdigit():
            return float(retry_after)
        retry_date = parsedate_to_datetime(retry_after)
        # The asctime form has no time zone, and RFC 9110 defines it as UTC.
        return max(0.0, retry_date.replace(tzinfo=retry_date.tzinfo or UTC).timestamp() - time.time())
    except ValueError, OverflowError:
        return _DEFAULT_RETRY_DELAY


def _build_peer_check(host: str) -> Callable[[str, dict[str, Any]], None]:
    """Return an httpcore trace callback that rejects a connection to `host` at a private address.

    This prevents DNS rebinding: the connection resolves the name again, and may get another address.
    """
    is_direct = False

    def check_peer(event: str, info: dict[str, Any]) -> None:
        nonlocal is_direct
        if event == "connection.connect_tcp.started":
            is_direct = info["host"] == host  # otherwise the peer is the user's proxy
        elif event == "connection.connect_tcp.complete" and is_direct:
            stream = info["return_value"]
            if not _is_public_address(stream.get_extra_info("server_addr")[0]):
                stream.close()
                raise SourceError(f"{host} now resolves to a private address")

    return check_peer
