"""Never-share rules, secret detection and redaction."""
