"""Proposing memory records from chat logs and Markdown lists."""
