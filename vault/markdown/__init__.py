"""Parsing, editing, escaping and merging Markdown and canvas text."""
