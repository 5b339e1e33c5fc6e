"""Features for coding agents: records, redacted view, mirror and hooks."""
