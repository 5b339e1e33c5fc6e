"""Convert external sources to notes, and skip the sources that have not changed."""
