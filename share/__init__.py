"""The share gate, and syncing notes with other machines and other people."""
