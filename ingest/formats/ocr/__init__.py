"""OCR of scanned PDF pages and image files, with the `tesseract` program."""
