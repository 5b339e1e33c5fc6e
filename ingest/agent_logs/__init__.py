"""Parsers for the session logs of coding agents. Neither log format has a stable schema."""
