"""The index format: analysis, segments, commits and the Whoosh codec."""
