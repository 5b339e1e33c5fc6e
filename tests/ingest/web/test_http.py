import gzip
import socket
import time

import httpx
import pytest

from ingest.errors import NetworkError, SourceError
from ingest.web.http import Fetcher
from tests.ingest.samples import (
    build_article,
)
from vault.errors import InputError

GZIP_HEADERS = {"Content-Type": "text/html", "Content-Encoding": "gzip"}


def send_headers_slowly(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
    for _ in range(40):
        handler.wfile.write(b"X-A: b\r\n")
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ((404, {}, b""), "404"),
        ((302, {"Location": "/a"}, b""), "loop"),
        ((302, {"Location": "file:///nothing"}, b""), "not an HTTP URL"),
        ((302, {"Location": "mailto:a@b"}, b""), "not an HTTP URL"),
        ((302, {"Location": "http://xn--/"}, b""), "not an HTTP URL"),
        ((429, {"Retry-After": "900"}, b""), "Retry-After is 900 s"),
        ((200, {"Content-Length": 10**10}, b""), "larger"),
        ((200, {"Content-Length": 9999}, b"<p>cut"), "truncated"),
        ((200, GZIP_HEADERS, gzip.compress(b" " * 31_000_000)), "larger"),
        ((200, GZIP_HEADERS, gzip.compress(build_article("x").encode())[:-20]), "truncated"),
        (send_headers_slowly, "timed out"),
        ("<title>Welcome</title><form><p>Please identify yourself<input type=password></form>", "sign-in"),
        ("<title>Acme - Sign in</title><h1>Welcome</h1><input type=email>", "sign-in"),
        ("<body><noscript>You need to enable JavaScript.</noscript><script>x</script></body>", "JavaScript"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_invalid_response_names_the_cause_and_replaces_nothing(notes, site, page, cause):
    site.pages["/a"] = build_article("Good.")
    notes.ingest(site.url + "/a")
    before = notes.read_files()
    site.pages["/a"] = page
    assert cause in notes.ingest(site.url + "/a", timeout=1).error
    assert notes.read_files() == before


@pytest.mark.parametrize(
    ("status", "expected_type"), [(404, SourceError), (403, SourceError), (500, NetworkError)]
)
def test_only_a_client_error_is_an_input_error(site, status, expected_type):
    site.pages["/a"] = (status, {}, b"")
    with Fetcher(site.url, 5) as fetcher, pytest.raises(expected_type) as raised:
        fetcher.fetch_url(site.url + "/a").raise_for_status()
    assert isinstance(raised.value, InputError) == (status < 500)


@pytest.mark.parametrize("target", ["http://inner.test/", "http://mapped.test/"])
def test_public_host_cannot_redirect_to_a_private_address(target):
    requested_hosts = []

    def send_redirect(request):
        requested_hosts.append(request.url.host)
        return httpx.Response(302, headers={"Location": target})

    addresses_by_host = {
        "public.test": ["93.184.216.34"],
        "inner.test": ["93.184.216.34", "10.0.0.5"],
        "mapped.test": ["::ffff:127.0.0.1"],
    }
    with Fetcher(
        "http://public.test/", 5, httpx.MockTransport(send_redirect), addresses_by_host.get
    ) as fetcher:
        for url in ("http://public.test/", target):
            with pytest.raises(SourceError, match="private address"):
                fetcher.fetch_url(url)
    assert requested_hosts == ["public.test"]


@pytest.mark.parametrize("host", ["rebound.test", "bücher.test"])
def test_dns_rebinding_to_a_private_address_sends_no_request(site, monkeypatch, host):
    original_getaddrinfo = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *rest: original_getaddrinfo("127.0.0.1", *rest))
    url = site.url.replace("127.0.0.1", host)
    with (
        Fetcher(url, 5, resolve=lambda name: ["93.184.216.34"]) as fetcher,
        pytest.raises(SourceError, match="private address"),
    ):
        fetcher.fetch_url(url)
    assert site.log == []


def test_port_above_65535_is_rejected():
    with pytest.raises(SourceError, match="not an HTTP URL"):
        Fetcher("http://127.0.0.1:99999/", 5)


@pytest.mark.parametrize(("name", "value"), [("ALL_PROXY", "gopher://proxy.test"), ("SSL_CERT_FILE", "none")])
def test_error_names_the_invalid_environment_variable(notes, site, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert name in notes.ingest(site.url).error


@pytest.mark.parametrize(
    ("head", "text_length", "expected_path"),
    [
        ('<meta http-equiv="refresh" content="0; url=new">', 0, "/new"),
        ("<META HTTP-EQUIV=REFRESH CONTENT=\"0;URL='/new#top'\">", 5000, "/new"),
        ('<meta content=" 0.5 , new" http-equiv="Refresh">', 0, "/new"),
        ('<base href="/v2/"><meta http-equiv="refresh" content="0; url=new">', 0, "/v2/new"),
        ('<meta http-equiv="refresh" content="5; url=new">', 50, "/new"),
        ('<meta http-equiv="refresh" content="5; url=new">', 5000, "/old"),
        ('<meta http-equiv="refresh" content="1800; url=new">', 50, "/old"),
        ('<meta http-equiv="refresh" content="0">', 50, "/old"),
        ('<meta http-equiv="refresh" content="0; url=old#top">', 50, "/old"),
        ('<meta http-equiv="refresh" content="0; url=mailto:a@example.org">', 50, "/old"),
        ('<noscript><meta http-equiv="refresh" content="0; url=new"></noscript>', 50, "/old"),
        ('<!-- <meta http-equiv="refresh" content="0; url=new"> -->', 50, "/old"),
    ],
)
def test_meta_refresh_is_followed_only_if_it_is_a_redirect(site, head, text_length, expected_path):
    site.pages = {"/new": "<p>New", "/v2/new": "<p>New"}
    site.pages["/old"] = f"<html><head>{head}</head><body>{'x' * text_length}</body></html>"
    with Fetcher(site.url, 5) as fetcher:
        assert fetcher.fetch_url(site.url + "/old").url == site.url + expected_path


def test_refresh_header_is_followed_and_the_target_is_requested_conditionally(notes, site):
    site.pages["/old"] = (200, {"Content-Type": "text/html", "Refresh": "0; url=/new"}, b"")
    site.pages["/new"] = build_article("Moved here.")
    assert "Moved here." in notes.read(notes.ingest(site.url + "/old").notes[0])
    assert notes.ingest(site.url + "/old").decision == "skipped_unchanged"
    assert site.log[-1] == ("/new", 304)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="requires time.tzset")
def test_retry_after_in_asctime_form_is_utc(site, monkeypatch):
    responses = ["<p>Done", (429, {"Retry-After": time.asctime(time.gmtime())}, b"")]
    site.pages["/a"] = lambda handler: responses.pop()
    try:
        with monkeypatch.context() as patch, Fetcher(site.url, 5) as fetcher:
            patch.setenv("TZ", "EST5")
            time.tzset()
            assert fetcher.fetch_url(site.url + "/a").status == 200
    finally:
        time.tzset()


@pytest.mark.parametrize("page", ["x" * 101, (200, GZIP_HEADERS, gzip.compress(b"x" * 101))])
def test_max_bytes_limits_the_decompressed_body(site, page):
    site.pages["/a"] = page
    with Fetcher(site.url, 5, max_bytes=100) as fetcher, pytest.raises(SourceError, match="larger"):
        fetcher.fetch_url(site.url + "/a")
