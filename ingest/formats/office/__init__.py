"""Word-processor documents and slides. anydoc parses them; these modules add what it omits."""
