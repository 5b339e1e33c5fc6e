"""Quality and speed of ingest. Usage: ingest_performance.py articles DIR | docs DIR | files FILE..."""

import json
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import lxml.html
from harness import (
    PUMICE,
    format_duration,
    measure_median,
    measure_medians,
    measure_peak_memory,
    print_table,
    run_command,
    serve_directory,
    use_temporary_home,
)
from markdown_it import MarkdownIt

from vault.markdown.parser import parse_note


def read_body(note):
    return note.read_text().split("\n---\n", 1)[1]


def count_shingles(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[index : index + 4]) for index in range(max(1, len(words) - 3)))


def measure_articles(home, directory):
    """Measure extraction quality. DIR has ID.html pages and a ground-truth.json with each one's articleBody."""
    truth = json.loads(Path(directory, "ground-truth.json").read_bytes())
    pages = [Path(directory, f"{name}.html") for name in truth]
    results = json.loads(run_command(PUMICE, "ingest", *pages, "--json", "--vault", home))["results"]
    precisions, recalls = [], []
    for annotation, result in zip(truth.values(), results, strict=True):
        text = re.sub(r"\]\([^)]*\)", "]", read_body(home / result["notes"][0])) if result["notes"] else ""
        actual, expected = count_shingles(text), count_shingles(annotation["articleBody"])
        precisions.append((actual & expected).total() / actual.total())
        recalls.append((actual & expected).total() / expected.total())
    precision, recall = statistics.mean(precisions), statistics.mean(recalls)
    metrics = (f"{value:.3f}" for value in (precision, recall, 2 * precision * recall / (precision + recall)))
    print_table(
        ("Pages", "Refused", "Precision", "Recall", "F1"),
        [(len(pages), sum(not result["notes"] for result in results), *metrics)],
    )


def measure_docs_site(home, directory):
    """Measure a crawl. DIR is a built docs site, which is served on loopback."""
    vault = home / "vault"
    vault.mkdir()
    with serve_directory(directory) as url:
        command = PUMICE, "ingest", url, "--as", "docs", "--vault", vault
        start_time = time.perf_counter()
        peak_bytes = measure_peak_memory(*command)
        first_time = time.perf_counter() - start_time
        mtimes = {note: note.stat().st_mtime_ns for note in vault.rglob("*.md")}
        second_time = measure_median(lambda: run_command(*command))
    written_count = sum(mtimes.get(note) != note.stat().st_mtime_ns for note in vault.rglob("*.md"))
    block_count = intact_count = 0
    for note in mtimes:
        if "source_root" in note.read_text()[:2000]:
            page = Path(directory, re.search(r"^source: (.*)", note.read_text(), re.M)[1].removeprefix(url))
            tree = lxml.html.fromstring(
                (page / "index.html" if page.is_dir() else page).read_text().encode(),
                parser=lxml.html.HTMLParser(encoding="utf-8"),
            )
            fenced_blocks = {
                token.content.strip()
                for token in MarkdownIt().parse(read_body(note))
                if token.type == "fence"
            }
            block_count += len(tree.findall(".//pre"))
            intact_count += sum(block.text_content().strip() in fenced_blocks for block in tree.iter("pre"))
    links = [link for note in mtimes for link in check_links(note)]
    rows = [
        (
            "Pages",
            f"{len(mtimes) - 1:,} in {format_duration(first_time)}, {(len(mtimes) - 1) / first_time:.0f} a second",
        ),
        ("Peak memory", f"{peak_bytes / 1e6:.0f} MB"),
        ("Code blocks intact", f"{intact_count:,} of {block_count:,} ({intact_count / block_count:.2%})"),
        ("Links between pages that resolve", f"{sum(links):,} of {len(links):,}"),
        ("Second run", f"{format_duration(second_time)}, {written_count} notes written"),
    ]
    print_table(("Docs site", Path(directory).parent.name), rows)


def check_links(note):
    """Return, for each link in `note`, whether its target exists."""
    return [
        (note.parent / f"{link.target}.md").exists() for link in parse_note("n.md", note.read_text()).links
    ]


def measure_files(home, *names):
    """Time each file in a new process and vault, compared with markitdown, which must be on PATH."""
    rows = []
    for name in names:

        def ingest_file(name=name):
            run_command(PUMICE, "ingest", name, "--vault", tempfile.mkdtemp(dir=home))

        pumice_time, markitdown_time = measure_medians(
            [ingest_file, lambda name=name: run_command("markitdown", name)], 5
        )
        rows.append(
            (
                Path(name).name,
                format_duration(pumice_time),
                format_duration(markitdown_time),
                f"{markitdown_time / pumice_time:.1f}x",
            )
        )
    print_table(("File", "Pumice", "markitdown", "Ratio"), rows)


if __name__ == "__main__":
    with use_temporary_home() as home:
        benchmarks = {"articles": measure_articles, "docs": measure_docs_site, "files": measure_files}
        benchmarks[sys.argv[1]](home, *sys.argv[2:])
