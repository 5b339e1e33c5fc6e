"""The Whoosh index, and everything answered from it."""
