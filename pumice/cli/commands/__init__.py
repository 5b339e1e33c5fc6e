"""One module for each command, with the same name. Only the one that is called is imported."""
