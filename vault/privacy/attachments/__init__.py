"""Removing metadata from attachments without re-encoding them."""
