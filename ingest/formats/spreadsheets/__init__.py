"""Spreadsheets. One reader for each file format fills a `Sheet`, and `workbook` renders it."""
