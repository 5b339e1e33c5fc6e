"""Installing and running git and Claude Code hooks."""
