import ctypes
import json
import os
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from index.refresh import load_snapshot
from index.search.searcher import SearchOptions, search_notes
from ingest.model import IngestOptions
from ingest.pipeline import open_ingester
from vault.markdown.parser import parse_note
from vault.progress import ignore_progress
from vault.root import Vault

PROJECT_ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "pumice"]


def drop_file_capabilities():
    """Make file modes apply to a child process of root, as they do to any other user."""
    pr_capbset_drop, cap_dac_override, cap_dac_read_search = 24, 1, 2
    for capability in (cap_dac_override, cap_dac_read_search):
        assert ctypes.CDLL(None).prctl(pr_capbset_drop, capability, 0, 0, 0) == 0


def run_pumice(*arguments, code=0, stdin="", cwd=None, env=None, unprivileged=False):
    """Run Pumice in a subprocess. Assert that it exits with `code`, unless that is None, and does not crash."""
    process = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=120,
        preexec_fn=drop_file_capabilities if unprivileged and os.geteuid() == 0 else None,
    )
    assert code is None or process.returncode == code, process.stdout + process.stderr
    assert "Traceback" not in process.stderr and "Unexpected" not in process.stderr, process.stderr
    return process


class Notes:
    """A vault in a temporary directory."""

    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    @property
    def vault(self):
        return Vault(self.root)

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def read_files(self):
        files = (file for file in self.root.rglob("*") if file.is_file())
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in files}

    def load_snapshot(self):
        return load_snapshot(self.vault)

    def search(self, query, **options):
        return search_notes(self.load_snapshot(), query, SearchOptions(**{"limit": 0, **options}))

    def search_paths(self, query, **options):
        return [hit.path for hit in self.search(query, **{"exact": True, **options}).hits]

    def parse_note(self, path):
        return parse_note(path, self.read(path))

    def ingest(self, source, **options):
        with open_ingester(self.load_snapshot(), ignore_progress) as ingester:
            (result,) = ingester.ingest_sources([str(source)], IngestOptions(**options))
        return result

    def run(self, *arguments, **options):
        return run_pumice(*arguments, "--vault", self.root, **options)

    def run_json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)


class Site:
    """A loopback web server. `log` records the path and status of each response.

    `pages` maps a path to HTML text, to `(status, headers, body)`, or to a function of the request handler. The
    function returns one of those, or None if it has written the response itself.
    """

    def __init__(self):
        self.pages, self.log = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                page = site.pages.get(self.path.partition("?")[0], (404, {}, b""))
                if callable(page) and (page := page(self)) is None:
                    return
                if isinstance(page, str):
                    page = _build_html_response(page, self.headers["If-None-Match"])
                status, headers, body = page
                site.log.append((self.path, status))
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def do_POST(self):
                self.body = self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # tests disconnect on purpose
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _build_html_response(html, request_etag):
    etag = f'W/"{sha256(html.encode()).hexdigest()[:8]}"'
    if request_etag == etag:
        return 304, {}, b""
    return 200, {"Content-Type": "text/html", "ETag": etag}, html.encode()


def run_git(directory, *arguments, check=True):
    """Run git and return its stripped output. Without `check`, return the completed process instead."""
    config = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "init.defaultBranch=main"]
    process = subprocess.run(
        ["git", *config, *map(str, arguments)], cwd=directory, capture_output=True, text=True
    )
    if not check:
        return process
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout.strip()


def commit_files(repo, files):
    """Write and commit `files` in the directory of the `Notes` object `repo`. Return the commit id."""
    if not (repo.root / ".git").exists():
        run_git(repo.root, "init")
    repo.write(files)
    run_git(repo.root, "add", "-A")
    run_git(repo.root, "commit", "--allow-empty", "-m", "Change things")
    return run_git(repo.root, "rev-parse", "HEAD")
