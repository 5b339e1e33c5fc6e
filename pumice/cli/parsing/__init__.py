"""Argument parsing: one set of declarations, read by Typer and by a parser that does not import it."""
