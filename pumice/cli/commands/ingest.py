"""`pumice ingest`."""

from typing import Annotated

import typer

from pumice.cli.bootstrap import open_workspace
from pumice.cli.ingest_options import (
    DEFAULT_MAX_PAGES,
    DEFAULT_TIMEOUT,
    DurationOption,
    KindOption,
    MaxPagesOption,
    RefreshOption,
    ShaOption,
    StaleOption,
    TimeoutOption,
    parse_kind,
)
from pumice.cli.options import (
    DryRunOption,
    JsonOption,
    VaultOption,
    create_app,
    read_argument_file,
    read_text_option,
)
from vault.errors import InputError

app = create_app()


@app.command(epilog="Example: pumice ingest https://example.org/essay paper.pdf --tags reading")
def ingest(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE...", help="URLs, repos, files or folders.")
    ] = None,
    from_file: Annotated[
        str | None, typer.Option("--from", metavar="FILE", help="Read sources from FILE, one a line.")
    ] = None,
    kind: KindOption = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The note's title.")] = None,
    note_type: Annotated[
        str | None, typer.Option("--type", metavar="TYPE", help="The note's type, which picks its folder.")
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tags", "--tag", metavar="A,B", help="Tags for the note.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The encoding of a text file or page. Default: detect it."),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The language for OCR: deu, de or German; deu+eng for two. Default: English."
        ),
    ] = None,
    sha: ShaOption = None,
    duration: DurationOption = None,
    max_pages: MaxPagesOption = DEFAULT_MAX_PAGES,
    no_images: Annotated[
        bool, typer.Option("--no-images", help="Do not save a web page's images in the vault.")
    ] = False,
    refresh: RefreshOption = False,
    stale_ok: StaleOption = False,
    body: Annotated[
        str | None, typer.Option(metavar="TEXT|-", help="By hand: the note's text; - reads stdin.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="By hand: what it is about. With subtitles: the video's URL."),
    ] = None,
    identity_kind: Annotated[
        str | None, typer.Option(metavar="KIND", help="By hand: repo, video or article.")
    ] = None,
    address: Annotated[
        str | None,
        typer.Option(
            "--repo-url", "--video-id", "--url", metavar="TEXT", help="By hand: the source's address."
        ),
    ] = None,
    content_hash: Annotated[
        str | None, typer.Option(metavar="TEXT", help="By hand: an article's version.")
    ] = None,
    timeout: TimeoutOption = DEFAULT_TIMEOUT,
    dry_run: DryRunOption = False,
    vault: VaultOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn pages, docs sites, repos, files and transcripts into notes."""
    from ingest.model import IngestOptions
    from pumice.cli.ingest_renderer import IngestRenderer
    from vault.markdown.inline import parse_tag_arguments
    from vault.urls import is_web

    if encoding:
        from vault.charset import validate_encoding

        validate_encoding(encoding)
    if language:
        from ingest.formats.ocr.engine import validate_language

        validate_language(language)
    sources = list(sources or ())
    if from_file:
        sources += _read_source_list(from_file)
    version = sha or duration or content_hash or ""
    if body is None:
        if identity_kind or address or content_hash:
            raise InputError(
                "--identity-kind and its options describe a note by hand. Add --title and --body."
            )
        if not sources:
            raise InputError("Name a source, or write a note by hand with --title and --body.")
        if source and not is_web(source):
            raise InputError("Without --body, --source must be the https URL of a video.")
    elif not identity_kind and (address or version):
        raise InputError("An address or version needs --identity-kind repo, video or article.")
    if len(sources) > 1 and (title or body is not None):
        raise InputError(f"--title and --body are for one note, but {len(sources)} sources were given.")
    options = IngestOptions(
        kind=parse_kind(kind),
        title=title or "",
        note_type=(note_type or "").strip(),
        tags=parse_tag_arguments(tags or ()),
        sha=sha or "",
        duration_or_hash=duration or "",
        video_url=source or "",
        no_images=no_images,
        refresh=refresh,
        stale_ok=stale_ok,
        dry_run=dry_run,
        max_pages=max_pages,
        timeout=timeout,
        encoding=encoding or "",
        language=language or "",
    )
    workspace = open_workspace(vault)
    renderer = IngestRenderer(as_json=as_json, dry_run=dry_run)
    if body is None:
        report = workspace.ingest_sources(sources, options, renderer.render_result)
    else:
        from ingest.sources.manual import parse_identity

        source = source or "".join(sources)
        identity = parse_identity(identity_kind, address or source, version) if identity_kind else None
        text = read_text_option(body) or ""
        report = workspace.ingest_text(text, source, identity, options, renderer.render_result)
    renderer.finish_report(report)


def _read_source_list(file: str) -> list[str]:
    """Return the sources in `file`, one per line, without blank lines, `#` comments and enclosing quotes."""
    lines = map(str.strip, read_argument_file(file).splitlines())
    return [line.strip('"') for line in lines if line and not line.startswith("#")]
