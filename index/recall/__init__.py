"""Answering a question with the best passages of notes and memory records."""
