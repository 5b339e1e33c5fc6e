"""Moving files and rewriting the references to them."""
