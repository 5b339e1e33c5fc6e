"""A snapshot that a long-lived process keeps fresh with change notifications."""
