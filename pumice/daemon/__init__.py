"""The optional resident process that runs reading commands, and its client."""
