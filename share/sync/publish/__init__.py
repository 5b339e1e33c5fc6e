"""Publishing to other people, and importing their files."""
