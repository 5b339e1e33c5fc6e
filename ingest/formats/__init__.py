"""One converter for each file format, with their helpers."""
