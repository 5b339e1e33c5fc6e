"""Identifying a file after it was renamed, and possibly edited."""
