"""Which files the never-share rules cover. The gate, MCP, `mv` and `doctor` all call `resolver.load_coverage`."""
