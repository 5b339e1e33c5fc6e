"""Rules for updating an existing note: whether the document is the same, and how its edits carry over."""
