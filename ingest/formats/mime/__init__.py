"""MIME containers: e-mail messages, and web pages that a browser saved."""
