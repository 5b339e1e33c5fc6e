"""Jupyter notebooks: Markdown cells, code, and each output in its most structured text representation."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ingest.formats.markdown import convert_markdown, find_title
from ingest.formats.registry import Origin
from ingest.limits import check_note_size
from ingest.model import Content
from vault.markdown.escape import format_code_block, strip_control_characters
from vault.markdown.sanitize import disable_active_content

_MAX_OUTPUT_LINES = 60
_NON_TEXT_MEDIA = ("image/", "video/", "audio/", "application/pdf", "application/vnd.")


def extract_content(data: bytes, origin: Origin) -> Content:
    notebook = json.loads(data)
    metadata = notebook.get("metadata", {})
    language = (
        metadata.get("language_info", {}).get("name")
        or metadata.get("kernelspec", {}).get("language")
        or "python"
    )
    check_note_size(sum(len("".join(cell["source"])) for cell in notebook["cells"]))
    blocks = []
    loss_counts: Counter[str] = Counter()
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        loss_counts["attached images were skipped"] += len(cell.get("attachments") or ())
        if cell["cell_type"] == "markdown":
            blocks.append(convert_markdown(source, origin))
        else:
            blocks.append(_format_code(source, language if cell["cell_type"] == "code" else ""))
            blocks += _convert_outputs(cell.get("outputs", []), origin, loss_counts)
    body = "\n".join(filter(None, blocks))
    check_note_size(len(body))
    notices = [f"{loss}: {count:,}" for loss, count in loss_counts.items() if count]
    return Content(metadata.get("title") or find_title(body), body, notices=notices)


def _convert_outputs(
    outputs: list[dict[str, Any]], origin: Origin, loss_counts: Counter[str]
) -> Iterator[str]:
    # A kernel splits a stream at arbitrary offsets, so consecutive chunks are one output.
    for is_stream, group in groupby(outputs, key=lambda output: "text" in output):
        if is_stream:
            yield _format_terminal_text("".join("".join(output["text"]) for output in group), loss_counts)
            continue
        for output in group:
            if output.get("output_type") == "error":
                yield _format_code(f"{output.get('ename')}: {output.get('evalue')}", "text")
            else:
                yield _convert_bundle(output.get("data", {}), origin, loss_counts)


def _convert_bundle(bundle: dict[str, Any], origin: Origin, loss_counts: Counter[str]) -> str:
    """Convert the first representation in `bundle` that has text. For rich output, `text/plain` is only a repr."""
    if markdown := convert_markdown("".join(bundle.get("text/markdown", "")), origin):
        return markdown
    if "text/html" in bundle:
        from ingest.web.html import convert_html

        if markdown := convert_html("".join(bundle["text/html"])):
            return markdown
    if latex := "".join(bundle.get("text/latex", "")).strip():
        return convert_markdown(latex if "$" in latex else f"$$\n{latex}\n$$", origin)
    if "application/json" in bundle:
        text = json.dumps(bundle["application/json"], ensure_ascii=False, indent=2)
        return _format_terminal_text(text, loss_counts)
    if any(media_type.startswith(_NON_TEXT_MEDIA) or media_type == "text/html" for media_type in bundle):
        loss_counts["image and interactive outputs were skipped"] += 1
    return _format_terminal_text("".join(bundle.get("text/plain", "")), loss_counts)


def _format_terminal_text(text: str, loss_counts: Counter[str]) -> str:
    """Return a code block of the first _MAX_OUTPUT_LINES lines that a terminal would show for `text`."""
    # A carriage return overwrites its line, as in a progress bar.
    lines = [
        next(filter(None, map(strip_control_characters, reversed(line.split("\r")))), "")
        for line in text.rstrip().split("\n")
    ]
    if len(lines) > _MAX_OUTPUT_LINES:
        loss_counts[f"outputs were truncated to {_MAX_OUTPUT_LINES} lines"] += 1
        lines = [*lines[:_MAX_OUTPUT_LINES], f"… {len(lines) - _MAX_OUTPUT_LINES:,} more lines"]
    return _format_code("\n".join(lines), "text")


def _format_code(code: str, language: str) -> str:
    """Return a sanitized code block. A closed fence needs no escaping, so the slower full pass is omitted."""
    code = strip_control_characters(code)
    return disable_active_content(format_code_block(code, language)) + "\n" if code.strip() else ""
