import shutil
import ssl
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ingest.errors import NetworkError
from ingest.web.http import Fetcher

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("openssl"), reason="replaces the system store of Linux"
)


@pytest.fixture
def https_url(tmp_path, monkeypatch):
    """The URL of a loopback server whose self-signed certificate is `tmp_path / "cert.pem"`."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/"
        server.shutdown()


def fetch_status(url):
    with Fetcher(url, 5) as fetcher:
        return fetcher.fetch_url(url).status


def test_certificate_in_the_system_store_is_trusted(https_url, tmp_path, monkeypatch):
    default_paths = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: default_paths)
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", [str(tmp_path / "cert.pem")])
    assert fetch_status(https_url) == 200


def test_certificate_in_ssl_cert_file_is_trusted(https_url, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert fetch_status(https_url) == 200


def test_unknown_certificate_is_rejected(https_url):
    with pytest.raises(NetworkError, match="CERTIFICATE_VERIFY_FAILED"):
        fetch_status(https_url)
