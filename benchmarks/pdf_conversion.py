"""Quality and cost of PDF conversion. Usage: pdf_conversion.py scores DIR | speed PDF... | scale PDF

For `scores`, DIR has pages/ from opendataloader-bench and tables/ from ICDAR 2013, each with pdfs/ and truth/.
For `speed`, markitdown must be on PATH.
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import pypdfium2
from harness import (
    PUMICE,
    format_duration,
    format_megabytes,
    measure_peak_memory,
    print_table,
    run_command,
    use_temporary_home,
)
from pdf_scores import compute_table_f1, normalize_markdown, score_page

from ingest.formats.pdf.convert import join_pages
from ingest.formats.pdf.pages import read_markdown_pages
from ingest.formats.pdf.plain_text import read_text_pages

TARGET_SPEEDUP = 20
MEASURES = ("overall", "order", "tables", "headings")
# Prints the CPU seconds for all files, without start-up and after one warm-up conversion.
MARKITDOWN_SCRIPT = """
import sys, time, markitdown
convert = markitdown.MarkItDown().convert
convert(sys.argv[1])
start = time.process_time()
for name in sys.argv[1:]:
    convert(name)
print(time.process_time() - start)
"""


def convert_directory(directory):
    """Yield the ground truth and the converted text of each PDF."""
    for path in sorted(Path(directory, "pdfs").glob("*.pdf")):
        expected = Path(directory, "truth", f"{path.stem}.md").read_text("utf-8")
        yield expected, normalize_markdown(join_pages(read_markdown_pages(path.read_bytes())[0]))


def measure_scores(home, directory):
    pages = [score_page(*texts) for texts in convert_directory(Path(directory, "pages"))]
    means = (fmean(page[name] for page in pages if name in page) for name in MEASURES)
    table_f1 = compute_table_f1(convert_directory(Path(directory, "tables")))
    print_table((*map(str.title, MEASURES), "Table F1"), [[f"{score:.3f}" for score in (*means, table_f1)]])


def measure_speed(home, *names):
    documents = [Path(name).read_bytes() for name in names]
    markitdown_python = Path(shutil.which("markitdown")).resolve().with_name("python")
    markitdown_seconds = float(run_command(markitdown_python, "-c", MARKITDOWN_SCRIPT, *names, check=True))
    page_count = sum(len(pypdfium2.PdfDocument(data)) for data in documents)
    rows = [("markitdown", format_duration(markitdown_seconds / page_count), "", "")]
    for label, convert in (("Markdown", read_markdown_pages), ("Text for the index", read_text_pages)):
        convert(documents[0])
        start = time.process_time()
        for data in documents:
            convert(data)
        seconds = time.process_time() - start
        speedup = f"{markitdown_seconds / seconds:.1f}x"
        rows.append((label, format_duration(seconds / page_count), speedup, f"{TARGET_SPEEDUP}x"))
    print_table(("Conversion", "CPU time a page", "Speedup", "Target"), rows)


def get_child_cpu_time():
    times = os.times()
    return times.children_user + times.children_system


def measure_scale(home, name):
    """Ingest documents made of the repeated pages of the PDF `name`."""
    source = pypdfium2.PdfDocument(name)
    rows = []
    for page_count in (100, 500, 1500):
        document, path = pypdfium2.PdfDocument.new(), home / f"{page_count}.pdf"
        document.import_pages(source, [index % len(source) for index in range(page_count)])
        document.save(path)
        vault = Path(tempfile.mkdtemp(dir=home))
        start = get_child_cpu_time()
        peak_bytes = measure_peak_memory(PUMICE, "ingest", path, "--vault", vault)
        seconds = get_child_cpu_time() - start
        marker_count = sum(note.read_text("utf-8").count("\n*Page ") for note in vault.rglob("*.md"))
        rows.append((page_count, marker_count, format_duration(seconds), format_megabytes(peak_bytes)))
    print_table(("Pages", "Pages in the note", "CPU time", "Peak memory"), rows)


if __name__ == "__main__":
    with use_temporary_home() as home:
        benchmarks = {"scores": measure_scores, "speed": measure_speed, "scale": measure_scale}
        benchmarks[sys.argv[1]](home, *sys.argv[2:])
