import pytest
import requests

from ingest.sources.video import YouTubeSession
from tests.ingest.web import test_tls

pytestmark = test_tls.pytestmark
https_url = test_tls.https_url


def fetch_status(url):
    with YouTubeSession(5) as session:
        session.trust_env = False
        return session.get(url).status_code


def test_session_trusts_only_certificates_of_the_shared_ssl_context(https_url, tmp_path, monkeypatch):
    with pytest.raises(requests.exceptions.SSLError):
        fetch_status(https_url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    assert fetch_status(https_url) == 200
