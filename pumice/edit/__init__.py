"""Use cases that modify existing notes."""
