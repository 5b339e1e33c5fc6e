"""The vault's location and settings, and Obsidian's settings."""
