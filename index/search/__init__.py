"""Parsing, matching and ranking search queries."""
