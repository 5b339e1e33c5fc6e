"""PDF files: page layout from liteparse; characters, bookmarks and metadata from pdfium."""
