"""Finding, resolving, formatting and rewriting links."""
