"""Filling the cache of attachment text with the converters of `ingest`."""
