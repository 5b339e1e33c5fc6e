"""Generated files: Maps of Content and the catalog."""
