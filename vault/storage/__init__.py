"""Scanning and writing vault files, backups, and versioned state."""
