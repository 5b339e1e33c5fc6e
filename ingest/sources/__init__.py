"""The source kinds: how each is detected, probed for its version and fetched."""
