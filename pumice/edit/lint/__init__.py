"""Lint rules, checks and fixes."""
