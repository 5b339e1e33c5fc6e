"""The manual's examples run, its links resolve, and its command reference matches the app."""

import os
import re
import shutil
import subprocess
import sysconfig
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from scripts import command_reference
from tests.helpers import PROJECT_ROOT
from vault.config.settings import Settings, to_config_key

README = PROJECT_ROOT / "README.md"
PAGES = [README, PROJECT_ROOT / "CHANGELOG.md", *sorted(PROJECT_ROOT.glob("docs/*.md"))]
DEVELOPMENT_COMMAND = re.compile(r"(make|uv|pipx?|python3?|\.venv/\S+) ")  # installs, test runs, benchmarks
NETWORK_BLOCKER = """\
import sys

def block_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("an example in the docs must not use the network")

sys.addaudithook(block_network)
"""


def parse_page(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def list_example_commands(page):
    """Return the commands in the `sh` blocks of `page`. A `text` block is not executed."""
    blocks = "".join(
        token.content for token in parse_page(page) if token.type == "fence" and token.info == "sh"
    )
    return [line for line in blocks.replace("\\\n", "").splitlines() if not DEVELOPMENT_COMMAND.match(line)]


def list_links(page):
    inline = (child for token in parse_page(page) for child in token.children or ())
    return [unquote(link) for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]


def list_anchors(page):
    tokens = parse_page(page)
    headings = (
        tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", list(filter(list_example_commands, PAGES)), ids=lambda page: page.name)
def test_examples_run_in_order_on_the_sample_vault(page, tmp_path):
    vault = shutil.copytree(PROJECT_ROOT / "sample-vault", tmp_path / "checkout/sample-vault")
    (tmp_path / "sitecustomize.py").write_text(NETWORK_BLOCKER)
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "PYTHONPATH": str(tmp_path),
        # The audit hook does not apply to git, so its URLs are rewritten to a missing directory.
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{(tmp_path / 'offline').as_uri()}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://",
    }
    process = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", "\n".join(list_example_commands(page))],
        cwd=vault.parent if page == README else vault,
        env=environment,
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    assert process.returncode == 0, process.stdout[-2000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for link in list_links(page):
        if "://" not in link:
            path, _, fragment = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not fragment or fragment in list_anchors(target), link


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PROJECT_ROOT.glob("docs/*.md")} <= set(list_links(README))


def test_the_command_reference_is_current():
    assert command_reference.OUTPUT_FILE.read_text("utf-8") == command_reference.render_reference(), (
        "Run `make docs`."
    )


def test_every_setting_is_described():
    page = (PROJECT_ROOT / "docs/settings.md").read_text("utf-8")
    assert [key for key in map(to_config_key, Settings._fields) if f"| `{key}` |" not in page] == []
