"""Two-way sync between one user's machines."""
