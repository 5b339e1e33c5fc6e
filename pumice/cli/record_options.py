"""The options for the fields of a memory record."""

from typing import Annotated

import typer

IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A record's id, or the start of it.")]
BodyOption = Annotated[
    str | None, typer.Option("--body", "-b", metavar="TEXT|-", help="More detail; - reads stdin.")
]
RecordTypeOption = Annotated[
    str | None,
    typer.Option(
        "--type", metavar="TYPE", help="fact, decision, preference, procedure, gotcha, reference or episodic."
    ),
]
ScopeOption = Annotated[
    str | None,
    typer.Option(
        "--scope", metavar="SCOPE", help="user, project, workspace, team, company, client or session."
    ),
]
ConfidenceOption = Annotated[
    int | None, typer.Option("--confidence", "-c", metavar="1-10", help="How sure you are.")
]
TagsOption = Annotated[list[str] | None, typer.Option("--tags", "--tag", metavar="A,B", help="Tags.")]
SourceOption = Annotated[str | None, typer.Option("--source", metavar="TEXT", help="Where it comes from.")]
ExpiresOption = Annotated[
    str | None, typer.Option("--expires", metavar="DATE", help="The last day on which it holds.")
]
SensitivityOption = Annotated[
    str | None,
    typer.Option("--sensitivity", metavar="LEVEL", help="public, internal (the default), pii or secret."),
]
