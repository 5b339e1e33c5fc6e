"""Search time with and without PDFs in the vault. Usage: attachment_search.py VAULT [PDF_COUNT]"""

import json
import re
import shutil
import sys
from pathlib import Path
from random import Random

from harness import (
    copy_vault,
    format_duration,
    measure_median,
    measure_medians,
    print_table,
    run_pumice,
    use_temporary_home,
)

PAGE_COUNT, LINE_COUNT, WORDS_PER_LINE = 10, 40, 10
QUERY = "spaced repetition"


def build_pdf(words):
    """Return a PDF of `PAGE_COUNT` pages that contain `words` in order."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(PAGE_COUNT))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {PAGE_COUNT} >>"]
    lines = (
        " ".join(words[start : start + WORDS_PER_LINE]) for start in range(0, len(words), WORDS_PER_LINE)
    )
    for index in range(PAGE_COUNT):
        stream = "".join(
            f"BT /F 9 Tf 50 {700 - 12 * row} Td ({next(lines)}) Tj ET\n" for row in range(LINE_COUNT)
        )
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents {4 + 2 * index} 0 R "
            f"/Resources << /Font << /F {font} >> >> >>",
            f"<< /Length {len(stream)} >> stream\n{stream}endstream",
        ]
    body = "".join(f"{number} 0 obj {content} endobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer << /Root 1 0 R >>\n%%EOF".encode()


with use_temporary_home() as home:
    baseline_vault = copy_vault(sys.argv[1], home)
    pdf_vault = Path(shutil.copytree(baseline_vault, home / "with-pdfs"))
    pdf_count = int(sys.argv[2]) if sys.argv[2:] else 500
    text = " ".join(file.read_text(errors="replace") for file in sorted(baseline_vault.rglob("*.md")))
    vocabulary, random = re.findall(r"\b[A-Za-z]{2,14}\b", text), Random(0)
    for vault in (baseline_vault, pdf_vault):
        run_pumice(vault, "reindex", "--no-catalog")
    (pdf_vault / "Library").mkdir()
    for number in range(pdf_count):
        words = random.choices(vocabulary, k=PAGE_COUNT * LINE_COUNT * WORDS_PER_LINE)
        (pdf_vault / "Library" / f"Paper {number}.pdf").write_bytes(build_pdf(words))

    first_search_time = measure_median(lambda: run_pumice(pdf_vault, "search", QUERY))
    reindex_time = measure_median(lambda: run_pumice(pdf_vault, "reindex", "--no-catalog"))
    result = json.loads(run_pumice(pdf_vault, "reindex", "--no-catalog", "--json"))
    if result["attachments"] < pdf_count:
        sys.exit(f"Only {result['attachments']} of {pdf_count} PDFs were converted: {result['skipped'][:3]}")
    pdf_time, baseline_time = measure_medians(
        [lambda: run_pumice(pdf_vault, "search", QUERY), lambda: run_pumice(baseline_vault, "search", QUERY)],
        41,
    )
    print_table(
        (Path(sys.argv[1]).name, f"With {pdf_count:,} PDFs of {PAGE_COUNT} pages", "Without", "Ratio"),
        [
            ("First search after adding them", format_duration(first_search_time), "", ""),
            ("`reindex` of the rest", format_duration(reindex_time), "", ""),
            (
                "Unchanged search",
                format_duration(pdf_time),
                format_duration(baseline_time),
                f"{pdf_time / baseline_time:.2f}",
            ),
        ],
    )
