"""The options that `ingest`, `changetrack` and `refresh` share."""

from typing import Annotated

import typer

from vault.errors import validate_choice

DEFAULT_MAX_PAGES = 2000
DEFAULT_TIMEOUT = 15  # seconds

KindOption = Annotated[
    str | None,
    typer.Option("--as", metavar="KIND", help="url, docs, repo, file or transcript. Default: detect it."),
]
ShaOption = Annotated[
    str | None, typer.Option("--sha", "--commit-sha", metavar="SHA", help="This commit of a repo.")
]
DurationOption = Annotated[
    str | None,
    typer.Option(
        "--duration-or-hash", metavar="TEXT", help="A video's length, such as 12:34, or a hash of it."
    ),
]
MaxPagesOption = Annotated[
    int, typer.Option(min=1, metavar="N", help="The most pages to take from a docs site.")
]
RefreshOption = Annotated[bool, typer.Option("--refresh", help="Do the work even if nothing has changed.")]
StaleOption = Annotated[
    bool, typer.Option("--stale-ok", help="Keep the vault's note even if the source has changed.")
]
TimeoutOption = Annotated[
    float, typer.Option(min=0.1, metavar="SECONDS", help="How long a server may take to answer.")
]


def parse_kind(kind: str | None) -> str:
    """Validate the value of `--as`. The empty string means that the kind is detected."""
    from ingest.model import KIND_CHOICES

    return validate_choice(kind, KIND_CHOICES, "kind") if kind else ""
