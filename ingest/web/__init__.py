"""HTTP downloads, content extraction and HTML conversion."""
